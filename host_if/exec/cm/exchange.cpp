// The connection manager's protocol: sending, sending again, and what each message does.

#include "host_if/exec/cm/manager.h"

namespace hcasim::host::programs {
namespace {

bool awaits_answer(Connection::State state) {
    return state == Connection::State::request_sent || state == Connection::State::reply_sent ||
           state == Connection::State::disconnecting;
}

}  // namespace

void ConnectionManager::send(Connection& connection, const mad::Mad& message, State next) {
    connection.sent = message;
    connection.state = next;
    connection.retries_left = kCmRetries;
    transmit(connection);
}

void ConnectionManager::transmit(Connection& connection) {
    constexpr Time kPatience = Time::ns(4096) * (1 << kCmTimeout);
    m_services.send(connection.peer, connection.sent);
    ++connection.sends;
    if (awaits_answer(connection.state)) {
        m_agenda.later(
            m_adapter.driver->cpu().now() + kPatience,
            [this, id = connection.id, sends = connection.sends] { on_timeout(id, sends); });
    }
}

void ConnectionManager::on_timeout(std::uint32_t id, std::uint32_t sends) {
    const auto found = m_connections.find(id);
    if (found == m_connections.end() || found->second.sends != sends ||
        !awaits_answer(found->second.state)) {
        return;
    }
    Connection& connection = found->second;
    if (connection.retries_left-- > 0) {
        transmit(connection);
    } else {
        close(connection,
              connection.state == State::disconnecting ? RDMA_CM_EVENT_DISCONNECTED
                                                       : RDMA_CM_EVENT_UNREACHABLE,
              -ETIMEDOUT);
    }
}

void ConnectionManager::close(Connection& connection, rdma_cm_event_type type, int status,
                              const Offer& offer) {
    connection.state = State::closed;
    report(connection, type, status, offer);
    if (connection.owner == nullptr) {
        m_connections.erase(connection.id);
    }
}

void ConnectionManager::on_message(std::uint32_t source, const mad::Mad& message) {
    if (!message.is_known()) {
        return;
    }
    const mad::Kind kind = message.kind();
    if (kind == mad::Kind::req || kind == mad::Kind::sidr_req) {
        on_request(source, message);
        return;
    }
    const Connection stranger{
        .id = message.get(kind == mad::Kind::sidr_rep ? mad::kLocalId : mad::kRemoteId),
        .state = State::reply_received,
        .peer_id = message.get(mad::kLocalId),
        .transaction = message.get<std::uint64_t>(mad::kTransaction)};
    if (kind == mad::Kind::dreq) {
        m_services.send(source, message_for(mad::Kind::drep, stranger));
    }
    const auto found = m_connections.find(stranger.id);
    if (found != m_connections.end() && found->second.peer == source) {
        on_answer(found->second, message);
    } else if (kind == mad::Kind::rep) {
        m_services.send(source, rejection_for(stranger, mad::rej::kInvalidId, {}));
    }
}

void ConnectionManager::on_request(std::uint32_t source, const mad::Mad& message) {
    const std::uint32_t peer_id = message.get(mad::kLocalId);
    for (const auto& [id, known] : m_connections) {
        if (known.is_passive && known.peer == source && known.peer_id == peer_id) {
            // It is a repeat, so any answer has been lost.
            if (known.state == State::reply_sent || known.state == State::closed) {
                m_services.send(source, known.sent);
            }
            return;
        }
    }
    const Connection* listener = listener_for(message.get<std::uint64_t>(mad::req::kService));
    const std::uint32_t space = message.kind() == mad::Kind::req ? RDMA_PS_TCP : RDMA_PS_UDP;
    Connection& connection = listener == nullptr
                                 ? create(nullptr, nullptr, space)
                                 : create(listener->owner, listener->events, listener->port_space);
    connection.is_passive = true;
    connection.state = State::request_received;
    connection.peer_id = peer_id;
    connection.transaction = message.get<std::uint64_t>(mad::kTransaction);
    const Offer offer = take_request(message, connection);
    set_peer(connection, source);
    if (listener == nullptr) {
        m_services.send(source, rejection_for(connection, mad::rej::kInvalidService, {}));
        close(connection, RDMA_CM_EVENT_REJECTED);
    } else {
        report(connection, RDMA_CM_EVENT_CONNECT_REQUEST, 0, offer, listener->id);
    }
}

void ConnectionManager::on_answer(Connection& connection, const mad::Mad& message) {
    using mad::Kind;
    const Kind kind = message.kind();
    const State state = connection.state;
    const bool is_negotiating = state >= State::request_sent && state < State::established;
    if (kind == Kind::rep && state == State::request_sent) {
        connection.state = State::reply_received;
        const Offer offer = take_answer(message, connection);
        report(connection, RDMA_CM_EVENT_CONNECT_RESPONSE, 0, offer);
    } else if (kind == Kind::rep && state >= State::established) {
        m_services.send(connection.peer, message_for(Kind::rtu, connection));
    } else if (kind == Kind::rtu && state == State::reply_sent) {
        connection.state = State::established;
        report(connection, RDMA_CM_EVENT_ESTABLISHED);
    } else if (kind == Kind::rej && is_negotiating) {
        close(connection, RDMA_CM_EVENT_REJECTED, message.get<int>(mad::rej::kReason),
              take_answer(message, connection));
    } else if (kind == Kind::sidr_rep && state == State::request_sent) {
        const int status = message.get<int>(mad::sidr_rep::kStatus);
        close(connection, status == 0 ? RDMA_CM_EVENT_ESTABLISHED : RDMA_CM_EVENT_UNREACHABLE,
              status, take_answer(message, connection));
    } else if ((kind == Kind::dreq && state >= State::reply_received && state != State::closed) ||
               (kind == Kind::drep && state == State::disconnecting)) {
        // The peer can only end what it took as made, so its RTU has been lost.
        if (state == State::reply_sent) {
            report(connection, RDMA_CM_EVENT_ESTABLISHED);
        }
        close(connection, RDMA_CM_EVENT_DISCONNECTED);
    }
}

}  // namespace hcasim::host::programs
