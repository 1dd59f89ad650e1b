#include "traces/player/network/verbs_endpoint.h"

namespace hcasim::traces {

VerbsEndpoint::VerbsEndpoint(host::Driver& driver, std::uint32_t host,
                             const PlayerSettings& settings)
    : Endpoint(driver, settings.payload),
      m_driver(driver),
      m_host(host),
      m_settings(settings),
      m_buffer_bytes(static_cast<std::uint32_t>(
          round_up(std::max(settings.options.eager_limit.count32(), kInlineBytes), 4096))),
      m_staging(driver.memory().allocate(2 * kInlineBytes)),
      m_send_queues(driver.cpu().add_resource(
          "send queue", {settings.options.send_depth, "WQEs", "player.send_depth"})) {}

std::uint32_t VerbsEndpoint::qp_number(Connection connection) const {
    return HCA_FIRST_QP + m_settings.qps_of_peer() * connection.peer +
           m_settings.qps_of_class() * connection.traffic_class +
           static_cast<std::uint32_t>(connection.channel);
}

host::Task<> VerbsEndpoint::open(host::ProtectionDomain pd, const RankConnections& plan) {
    const PlayerOptions& options = m_settings.options;
    host::QpInit init{.pd = pd, .send_depth = options.send_depth, .receive_depth = 0};

    // Room for every WQE to complete at once, as far as a CQ's size allows.
    const std::uint64_t wqes = plan.connections.size() * options.send_depth + options.receive_depth;
    m_cq = co_await m_driver.create_cq(
        static_cast<std::uint32_t>(std::min<std::uint64_t>(wqes, 1U << HCA_MAX_LOG_RING)));
    if (plan.receives_messages) {
        co_await open_receive_queue(init.pd);
    }
    init.send_cq = m_cq;
    init.receive_cq = m_cq;
    init.srq = m_srq;
    for (const Connection connection : plan.connections) {
        init.number = qp_number(connection);
        init.max_inline = connection.channel == Channel::control ? kInlineBytes : 0;
        host::QueuePair* qp = co_await m_driver.create_qp(init);
        const host::QpPolicy& policy = m_settings.policy_of(connection.traffic_class);
        const host::QpAttributes attributes{
            connection.peer, qp_number({m_host, connection.channel, connection.traffic_class}),
            policy};
        co_await m_driver.connect(qp, attributes);
        m_links[init.number].qp = qp;
    }
    co_await m_driver.cpu().catch_up();
}

host::Task<> VerbsEndpoint::open_receive_queue(host::ProtectionDomain pd) {
    const std::uint32_t depth = m_settings.options.receive_depth;
    const std::uint64_t length = std::uint64_t{depth} * m_buffer_bytes;
    const std::uint64_t address = m_driver.memory().allocate(length);
    m_receive_buffers =
        co_await m_driver.register_region(pd, address, length, HCA_ACCESS_LOCAL_WRITE);
    m_srq = co_await m_driver.create_srq(pd, depth);
    for (std::uint32_t slot = 0; slot < depth; ++slot) {
        post_receive(slot);
    }
}

void VerbsEndpoint::post_receive(std::uint64_t slot) {
    const hca_sge buffer{m_receive_buffers.address + slot * m_buffer_bytes, m_buffer_bytes,
                         m_receive_buffers.key};
    invariant(m_srq->post_receive(slot, {&buffer, 1}) == host::PostResult::ok,
              "a receive buffer that has completed can be posted again");
}

void VerbsEndpoint::repost(const hca_cqe& receive) {
    if (receive.id == host::Bypass::kNoBuffer) {
        m_driver.cpu().spend(m_driver.costs().post_receive, host::Work::post_receive);
        return;
    }
    m_driver.memory().discard(buffer_of(receive),
                              receive.opcode == HCA_CQE_RECEIVE ? receive.length : 0);
    post_receive(receive.id);
}

std::uint64_t VerbsEndpoint::buffer_of(const hca_cqe& receive) const {
    if (receive.id == host::Bypass::kNoBuffer) {
        const std::uint64_t copy = m_staging + kInlineBytes;
        m_driver.memory().store(copy, receive.data);
        return copy;
    }
    return m_receive_buffers.address + receive.id * m_buffer_bytes;
}

void VerbsEndpoint::post(Connection connection, const Post& request) {
    Link& link = m_links.at(qp_number(connection));
    if (link.backlog.empty() && link.qp->free_send_slots() > 0) {
        submit(*link.qp, request);
    } else {
        link.backlog.push(request);
        ++m_backlog;
    }
    report(link);
}

void VerbsEndpoint::report(const Link& link) const {
    Calendar& calendar = m_driver.cpu().calendar();
    if (calendar.profiler().enabled()) [[unlikely]] {
        const std::uint32_t depth = m_settings.options.send_depth;
        m_send_queues.hold(calendar, depth - std::min(depth, link.qp->free_send_slots()));
        m_send_queues.stall(calendar, m_backlog > 0);
    }
}

void VerbsEndpoint::submit(host::QueuePair& qp, const Post& request) {
    hca_sge buffer{request.address, request.length, payload().key()};
    host::SendRequest send{.id = request.id,
                           .opcode = request.opcode,
                           .list = {&buffer, 1},
                           .remote_address = request.remote_address,
                           .rkey = payload().key(),
                           .immediate = request.immediate};
    if (request.inline_data) {
        m_driver.memory().write(m_staging, *request.inline_data);
        buffer = {m_staging, kInlineBytes};
        send.flags |= HCA_SEND_INLINE;
    }
    invariant(qp.post_send(send) == host::PostResult::ok, "a send queue with room takes a request");
}

std::optional<hca_cqe> VerbsEndpoint::poll() {
    std::optional<hca_cqe> cqe = m_cq->poll();
    if (cqe && cqe->status != HCA_WC_SUCCESS) {
        cqe->source_address = (cqe->qp - HCA_FIRST_QP) / m_settings.qps_of_peer();
    } else if (cqe && !host::is_receive(*cqe)) {
        Link& link = m_links.at(cqe->qp);
        if (!link.backlog.empty() && link.qp->free_send_slots() > 0) {
            submit(*link.qp, link.backlog.take());
            --m_backlog;
        }
        report(link);
    }
    return cqe;
}

}  // namespace hcasim::traces
