#include "host_if/exec/cm/connection.h"

#include <algorithm>

#include "host_if/exec/cm/addresses.h"
#include "host_if/exec/verbs/device.h"

namespace hcasim::host::programs {
namespace {

using mad::Kind;
using mad::Mad;

void put_private_data(Mad& message, mad::Field field, const Offer& offer) {
    const std::size_t length = offer.parameters.private_data_len;
    require(length <= message.bytes(field).size(), "the private data does not fit its message");
    std::copy_n(offer.private_data.begin(), length, message.bytes(field).begin());
}

/// The receiver gets the whole field, as the length does not travel.
Offer offer_with(const rdma_conn_param& parameters, const Mad& message, mad::Field field) {
    Offer offer{parameters};
    std::ranges::copy(message.bytes(field), offer.private_data.begin());
    offer.parameters.private_data_len = static_cast<std::uint8_t>(field.width / 8);
    std::swap(offer.parameters.responder_resources, offer.parameters.initiator_depth);
    return offer;
}

mad::IpHeader ip_header_in(Kind kind) {
    return mad::IpHeader(kind == Kind::req ? mad::req::kPrivateData : mad::sidr_req::kPrivateData);
}

void put_path(const Adapter& adapter, const Connection& connection, Mad& message) {
    constexpr std::uint16_t kPermissiveLid = 0xFFFF;
    const Route& route = connection.route;
    const bool is_ethernet = adapter.framing.is_ethernet();
    message.set(mad::req::kPkey, route.pkey);
    message.set(mad::req::kMtu, route.mtu);
    message.set(mad::req::kLocalLid, is_ethernet ? kPermissiveLid : lid_of(adapter, adapter.host));
    message.set(mad::req::kRemoteLid, is_ethernet ? kPermissiveLid : route.path.dlid);
    std::ranges::copy(route.source_gid.raw, message.bytes(mad::req::kLocalGid).begin());
    std::ranges::copy(route.path.grh.dgid.raw, message.bytes(mad::req::kRemoteGid).begin());
    message.set(mad::req::kTrafficClass, route.path.grh.traffic_class);
    message.set(mad::req::kHopLimit, route.path.is_global != 0 ? route.path.grh.hop_limit : 0);
    message.set(mad::req::kSubnetLocal, route.path.is_global != 0 ? 0 : 1);
    message.set(mad::req::kAckTimeout, connection.ack_timeout);
}

/// The fields that a REQ and a REP share, in different places.
struct Terms {
    mad::Field guid;
    mad::Field qp;
    mad::Field psn;
    mad::Field responder_resources;
    mad::Field initiator_depth;
    mad::Field flow_control;
    mad::Field rnr_retry_count;
    mad::Field srq;

    void put(const Adapter& adapter, const Connection& connection, const rdma_conn_param& ours,
             Mad& message) const {
        require(std::max(ours.responder_resources, ours.initiator_depth) <= HCA_MAX_RD_ATOMIC,
                "a connection asks for more reads than the device allows");
        message.set(guid, guid_of(adapter.host));
        message.set(qp, ours.qp_num);
        message.set(psn, connection.receive_psn());
        message.set(responder_resources, ours.responder_resources);
        message.set(initiator_depth, ours.initiator_depth);
        message.set(flow_control, ours.flow_control != 0 ? 1 : 0);
        message.set(rnr_retry_count, std::min<int>(ours.rnr_retry_count, 7));
        message.set(srq, ours.srq != 0 ? 1 : 0);
    }

    void take(const Mad& message, Connection& connection) const {
        rdma_conn_param& theirs = connection.theirs;
        theirs.qp_num = message.get(qp);
        theirs.responder_resources = message.get<std::uint8_t>(responder_resources);
        theirs.initiator_depth = message.get<std::uint8_t>(initiator_depth);
        theirs.flow_control = message.get<std::uint8_t>(flow_control);
        theirs.rnr_retry_count = message.get<std::uint8_t>(rnr_retry_count);
        theirs.srq = message.get<std::uint8_t>(srq);
        connection.send_psn = message.get(psn);
    }
};

constexpr Terms kRequestTerms{mad::req::kGuid,
                              mad::req::kQp,
                              mad::req::kPsn,
                              mad::req::kResponderResources,
                              mad::req::kInitiatorDepth,
                              mad::req::kFlowControl,
                              mad::req::kRnrRetryCount,
                              mad::req::kSrq};
constexpr Terms kReplyTerms{mad::rep::kGuid,
                            mad::rep::kQp,
                            mad::rep::kPsn,
                            mad::rep::kResponderResources,
                            mad::rep::kInitiatorDepth,
                            mad::rep::kFlowControl,
                            mad::rep::kRnrRetryCount,
                            mad::rep::kSrq};

}  // namespace

Mad message_for(Kind kind, const Connection& connection) {
    Mad message(kind, connection.transaction);
    // A service's lookup has only the requester's number.
    message.set(mad::kLocalId, kind == Kind::sidr_rep ? connection.peer_id : connection.id);
    if (kind == Kind::sidr_rep) {
        message.set(mad::sidr_rep::kService,
                    connection.service_for(port_in(connection.route.source)));
    } else {
        message.set(mad::kRemoteId, connection.peer_id);
    }
    if (kind == Kind::dreq) {
        message.set(mad::dreq::kRemoteQp, connection.theirs.qp_num);
    }
    return message;
}

Mad request_for(const Adapter& adapter, const Connection& connection, const Offer& offer) {
    Route route = connection.route;
    Mad message = message_for(connection.is_datagram() ? Kind::sidr_req : Kind::req, connection);
    message.set(mad::req::kService, connection.service_for(port_in(route.destination)));
    if (connection.is_datagram()) {
        message.set(mad::sidr_req::kPkey, route.pkey);
    } else {
        kRequestTerms.put(adapter, connection, offer.parameters, message);
        message.set(mad::req::kRetryCount, std::min<int>(offer.parameters.retry_count, 7));
        message.set(mad::req::kRemoteCmTimeout, kCmTimeout);
        message.set(mad::req::kLocalCmTimeout, kCmTimeout);
        message.set(mad::req::kCmRetries, kCmRetries);
        put_path(adapter, connection, message);
    }
    const mad::IpHeader header = ip_header_in(message.kind());
    message.set(header.version, route.destination.any.sa_family == AF_INET6 ? 6 : 4);
    message.set(header.port, port_in(route.source));
    std::ranges::copy_backward(bytes_in(route.source), message.bytes(header.source).end());
    std::ranges::copy_backward(bytes_in(route.destination),
                               message.bytes(header.destination).end());
    put_private_data(message, header.rest, offer);
    return message;
}

Offer take_request(const Mad& message, Connection& connection) {
    Route& route = connection.route;
    const mad::IpHeader header = ip_header_in(message.kind());
    const auto take_address = [&](mad::Field field, std::uint16_t port, IpAddress& address) {
        address.any.sa_family = message.get(header.version) == 6 ? AF_INET6 : AF_INET;
        const std::span<std::uint8_t> bytes = bytes_in(address);
        std::ranges::copy(message.bytes(field).last(bytes.size()), bytes.begin());
        set_port(address, port);
    };
    take_address(header.destination, message.get<std::uint16_t>(mad::req::kService), route.source);
    take_address(header.source, message.get<std::uint16_t>(header.port), route.destination);
    if (message.kind() == Kind::req) {
        kRequestTerms.take(message, connection);
        connection.theirs.retry_count = message.get<std::uint8_t>(mad::req::kRetryCount);
        connection.ack_timeout = message.get<std::uint8_t>(mad::req::kAckTimeout);
        route.mtu = message.get<std::uint8_t>(mad::req::kMtu);
        route.path.grh.traffic_class = message.get<std::uint8_t>(mad::req::kTrafficClass);
    }
    return offer_with(connection.theirs, message, header.rest);
}

Mad acceptance_for(const Adapter& adapter, const Connection& connection, const Offer& offer) {
    Mad message = message_for(connection.is_datagram() ? Kind::sidr_rep : Kind::rep, connection);
    if (connection.is_datagram()) {
        message.set(mad::sidr_rep::kQp, offer.parameters.qp_num);
        message.set(mad::sidr_rep::kQkey, RDMA_UDP_QKEY);
        put_private_data(message, mad::sidr_rep::kPrivateData, offer);
    } else {
        kReplyTerms.put(adapter, connection, offer.parameters, message);
        put_private_data(message, mad::rep::kPrivateData, offer);
    }
    return message;
}

Mad rejection_for(const Connection& connection, std::uint16_t reason, const Offer& offer) {
    Mad message = message_for(connection.is_datagram() ? Kind::sidr_rep : Kind::rej, connection);
    if (connection.is_datagram()) {
        message.set(mad::sidr_rep::kStatus, reason == mad::rej::kInvalidService
                                                ? mad::sidr_rep::kUnsupported
                                                : mad::sidr_rep::kRejected);
        put_private_data(message, mad::sidr_rep::kPrivateData, offer);
    } else {
        // It rejects a REQ, a REP, or neither.
        const std::uint32_t by_active =
            connection.state == Connection::State::reply_received ? 1 : 2;
        message.set(mad::rej::kMessage, connection.is_passive ? 0 : by_active);
        message.set(mad::rej::kReason, reason);
        put_private_data(message, mad::rej::kPrivateData, offer);
    }
    return message;
}

Offer take_answer(const Mad& message, Connection& connection) {
    if (message.kind() == Kind::rej) {
        return offer_with({}, message, mad::rej::kPrivateData);
    }
    if (message.kind() == Kind::rep) {
        connection.peer_id = message.get(mad::kLocalId);
        kReplyTerms.take(message, connection);
        return offer_with(connection.theirs, message, mad::rep::kPrivateData);
    }
    Offer offer = offer_with({.qp_num = message.get(mad::sidr_rep::kQp)}, message,
                             mad::sidr_rep::kPrivateData);
    offer.qkey = message.get(mad::sidr_rep::kQkey);
    return offer;
}

void fill_qp_attributes(const Adapter& adapter, const Connection& connection, CmCall& call) {
    const ibv_qp_state state = call.attributes.qp_state;
    ibv_qp_attr& attributes = call.attributes;
    attributes = {.qp_state = state, .port_num = kPort};
    call.mask = IBV_QP_STATE;
    if (state == IBV_QPS_INIT) {
        attributes.qkey = RDMA_UDP_QKEY;
        attributes.qp_access_flags = kAllAccess & ~IBV_ACCESS_LOCAL_WRITE;
        call.mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT |
                     (connection.is_datagram() ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS);
        return;
    }
    require(state == IBV_QPS_RTR || state == IBV_QPS_RTS, "a connection has no such QP state");
    if (connection.is_datagram()) {
        call.mask |= state == IBV_QPS_RTS ? IBV_QP_SQ_PSN : 0;
        return;
    }
    require(connection.state >= Connection::State::reply_received, "the peer is not yet known");
    const rdma_conn_param& theirs = connection.theirs;
    if (state == IBV_QPS_RTR) {
        attributes.ah_attr = connection.route.path;
        attributes.path_mtu = static_cast<ibv_mtu>(connection.route.mtu);
        attributes.dest_qp_num = theirs.qp_num;
        attributes.rq_psn = connection.receive_psn();
        attributes.max_dest_rd_atomic = theirs.initiator_depth;
        attributes.min_rnr_timer = static_cast<std::uint8_t>(adapter.policy.min_rnr_timer);
        call.mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
    } else {
        attributes.sq_psn = connection.send_psn;
        attributes.timeout = connection.ack_timeout;
        attributes.retry_cnt = std::min<std::uint8_t>(
            (connection.is_passive ? theirs : connection.ours).retry_count, 7);
        attributes.rnr_retry = theirs.rnr_retry_count;
        attributes.max_rd_atomic = theirs.responder_resources;
        call.mask |= IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                     IBV_QP_MAX_QP_RD_ATOMIC;
    }
}

}  // namespace hcasim::host::programs
