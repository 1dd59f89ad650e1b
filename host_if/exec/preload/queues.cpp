// Queue pairs and shared receive queues.

#include "host_if/exec/preload/send_builder.h"

namespace hcasim::host::preload {
namespace {

using namespace programs;

int post_send(ibv_qp* qp, ibv_send_wr* list, ibv_send_wr** refused) {
    PostSend post{qp, false, list};
    const int error = call(post);
    if (error != 0 && refused != nullptr) {
        *refused = post.list;
    }
    return as_errno(error);
}

template <class Queue>
int post_receive(Queue* queue, ibv_recv_wr* list, ibv_recv_wr** refused) {
    PostReceive post{queue, list};
    const int error = call(post);
    if (error != 0 && refused != nullptr) {
        *refused = post.list;
    }
    return as_errno(error);
}

ibv_qp* create_extended_qp(ibv_context* /*context*/, ibv_qp_init_attr_ex* wanted) {
    constexpr std::uint64_t kSends = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
    constexpr std::uint64_t kUnreliable =
        kSends | IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
    constexpr std::uint64_t kReliable =
        kUnreliable | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
        IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | IBV_QP_EX_WITH_SEND_WITH_INV;
    constexpr unsigned kKnown =
        IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
    const unsigned mask = wanted->comp_mask;
    const bool builds = (mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS) != 0;
    const std::uint64_t connected = wanted->qp_type == IBV_QPT_RC ? kReliable : kUnreliable;
    const std::uint64_t possible = wanted->qp_type == IBV_QPT_UD ? kSends : connected;
    if ((mask & ~kKnown) != 0 || (builds && (wanted->send_ops_flags & ~possible) != 0) ||
        ((mask & IBV_QP_INIT_ATTR_CREATE_FLAGS) != 0 && wanted->create_flags != 0)) {
        return as_null(EOPNOTSUPP);
    }
    if ((mask & IBV_QP_INIT_ATTR_PD) == 0) {
        return as_null(EINVAL);
    }
    // The plain attributes are the start of the extended ones.
    ibv_qp* qp = ibv_create_qp(wanted->pd, reinterpret_cast<ibv_qp_init_attr*>(wanted));
    if (qp != nullptr && builds) {
        SendBuilder::equip(*reinterpret_cast<ibv_qp_ex*>(qp));
    }
    return qp;
}

int limit_rate(ibv_qp* qp, ibv_qp_rate_limit_attr* wanted) {
    ibv_qp_attr attributes{.rate_limit = wanted->rate_limit};
    return wanted->max_burst_sz != 0 || wanted->typical_pkt_sz != 0
               ? as_errno(EOPNOTSUPP)
               : ibv_modify_qp(qp, &attributes, IBV_QP_RATE_LIMIT);
}

/// `Whole` is what was allocated.
template <class Whole, class Queue>
int destroy_queue(Queue* queue) {
    Destroy destroy{queue};
    const int error = call(destroy);
    if (error == 0) {
        await_acknowledgements(*queue, queue->events_completed, destroy.asynchronous_events);
        delete reinterpret_cast<Whole*>(queue);
    }
    return as_errno(error);
}

}  // namespace

void add_queue_operations(verbs_context& context) {
    context.create_qp_ex = create_extended_qp;
    context.modify_qp_rate_limit = limit_rate;
    context.context.ops.post_send = post_send;
    context.context.ops.post_recv = post_receive<ibv_qp>;
    context.context.ops.post_srq_recv = post_receive<ibv_srq>;
}

HCASIM_EXPORT ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* wanted) {
    auto whole = std::make_unique<SendBuilder>();
    CreateQp create{whole.get(), pd, *wanted};
    if (const int error = call(create)) {
        return as_null(error);
    }
    wanted->cap = create.attributes.cap;
    whole->base.qp_base = {pd->context,     wanted->qp_context, pd,
                           wanted->send_cq, wanted->recv_cq,    wanted->srq,
                           create.number,   create.number,      IBV_QPS_RESET,
                           wanted->qp_type};
    return &whole.release()->base.qp_base;
}

HCASIM_EXPORT ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp* qp) {
    auto* extended = reinterpret_cast<ibv_qp_ex*>(qp);
    return extended->wr_start == nullptr ? nullptr : extended;
}

HCASIM_EXPORT int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask) {
    const int error = call(ModifyQp{qp, mask, *attributes});
    if (error == 0 && (mask & IBV_QP_STATE) != 0) {
        qp->state = attributes->qp_state;
    }
    return as_errno(error);
}

HCASIM_EXPORT int ibv_query_qp(ibv_qp* qp, ibv_qp_attr* attributes, int mask,
                               ibv_qp_init_attr* initial) {
    QueryQp query{qp};
    const int error = call(query);
    if (error == 0) {
        *attributes = query.attributes;
        *initial = query.initial;
        qp->state = (mask & IBV_QP_STATE) != 0 ? attributes->qp_state : qp->state;
    }
    return as_errno(error);
}

/// Selective recovery and relaxed ordering may place data out of order, so it promises nothing.
HCASIM_EXPORT int ibv_query_qp_data_in_order(ibv_qp* /*qp*/, ibv_wr_opcode /*op*/,
                                             std::uint32_t /*flags*/) {
    return 0;
}

HCASIM_EXPORT int ibv_destroy_qp(ibv_qp* qp) {
    return destroy_queue<SendBuilder>(qp);
}

HCASIM_EXPORT ibv_srq* ibv_create_srq(ibv_pd* pd, ibv_srq_init_attr* wanted) {
    auto srq = std::make_unique<ibv_srq>(ibv_srq{pd->context, wanted->srq_context, pd});
    CreateSrq create{srq.get(), pd, wanted->attr};
    const int error = call(create);
    wanted->attr = create.attributes;
    srq->handle = create.number;
    return error == 0 ? srq.release() : as_null(error);
}

HCASIM_EXPORT int ibv_modify_srq(ibv_srq* srq, ibv_srq_attr* attributes, int mask) {
    return as_errno(call(ModifySrq{srq, mask, *attributes}));
}

HCASIM_EXPORT int ibv_query_srq(ibv_srq* srq, ibv_srq_attr* attributes) {
    ModifySrq query{srq};
    const int error = call(query);
    *attributes = query.attributes;
    return as_errno(error);
}

HCASIM_EXPORT int ibv_destroy_srq(ibv_srq* srq) {
    return destroy_queue<ibv_srq>(srq);
}

}  // namespace hcasim::host::preload
