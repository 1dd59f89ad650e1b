#include "host_if/exec/verbs/control_path.h"

#include <algorithm>

#include "host_if/exec/verbs/qp_attributes.h"

namespace hcasim::host::programs {
namespace {

static_assert(int{IBV_ACCESS_REMOTE_ATOMIC} == HCA_ACCESS_REMOTE_ATOMIC &&
                  int{IBV_QPS_ERR} == HCA_QP_ERR,
              "the ABI numbers rights and states as verbs do");

std::uint8_t access_for_driver(unsigned access) {
    constexpr unsigned kUnmodelled = IBV_ACCESS_MW_BIND | IBV_ACCESS_ON_DEMAND;
    constexpr unsigned kKnown = kAllAccess | kUnmodelled | IBV_ACCESS_ZERO_BASED |
                                IBV_ACCESS_HUGETLB | IBV_ACCESS_OPTIONAL_RANGE;
    require((access & ~kKnown) == 0, "a region has an unknown access flag");
    require((access & IBV_ACCESS_ON_DEMAND) == 0, "on-demand paging is not modelled", EOPNOTSUPP);
    require((access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)) == 0 ||
                (access & IBV_ACCESS_LOCAL_WRITE) != 0,
            "a region that others may write needs IBV_ACCESS_LOCAL_WRITE");
    const bool is_relaxed = (access & IBV_ACCESS_RELAXED_ORDERING) != 0;
    return static_cast<std::uint8_t>((access & kAllAccess) |
                                     (is_relaxed ? HCA_ACCESS_RELAXED_ORDERING : 0));
}

hca_service service_of(ibv_qp_type type) {
    require(type == IBV_QPT_RC || type == IBV_QPT_UC || type == IBV_QPT_UD, "a QP is RC, UC or UD",
            EOPNOTSUPP);
    if (type == IBV_QPT_RC) {
        return HCA_RC;
    }
    return type == IBV_QPT_UC ? HCA_UC : HCA_UD;
}

}  // namespace

void ControlPath::add(Name name, Name context, decltype(Object::body) body) {
    m_objects.by_name[name] = {std::move(body), context, m_objects.serials++};
}

Task<> ControlPath::serve(CreatePd& call) {
    m_objects.queue(call.context, OpenQueue::Kind::context);
    const ProtectionDomain domain = co_await m_driver.alloc_pd();
    add(call.pd, call.context, Pd{domain});
    call.number = domain.number;
}

Task<> ControlPath::serve(CreateMr& call) {
    const ProtectionDomain domain = m_objects.get<Pd>(call.pd).domain;
    const std::uint8_t access = access_for_driver(call.access);
    const std::uint64_t iova = (call.access & IBV_ACCESS_ZERO_BASED) != 0 ? 0 : call.iova;
    require(call.length <= kLongestRegion && iova + call.length >= iova, "a region is too long");
    const std::uint64_t window = m_windows.open(m_objects.process, call.start, call.length);
    const MemoryRegion region =
        co_await m_driver.register_region(domain, iova, call.length, access, window - iova);
    add(call.mr, context_of(call.pd), Mr{region, window});
    call.key = region.key;
}

Task<> ControlPath::serve(CreateCq& call) {
    m_objects.queue(call.context, OpenQueue::Kind::context);
    require(call.entries >= 1 && call.entries <= kMostCqEntries, "a CQ's size is out of range");
    require(call.vector == 0, "there is one completion vector");
    Cq cq;
    // A page at least. The adapter must stop and ask for room once in each lap of the ring.
    constexpr std::uint32_t kLeastEntries = 4096 / sizeof(hca_cqe);
    CqInit init{.depth = std::max(static_cast<std::uint32_t>(call.entries), kLeastEntries)};
    if (call.channel != nullptr) {
        cq.channel = m_objects.queue(call.channel, OpenQueue::Kind::completions);
        init.channel = &m_interrupts;
    }
    cq.queue = co_await m_driver.create_cq(init);
    call.number = cq.queue->number();
    call.entries = 1 << cq.queue->context().log_size;
    m_objects.cqs[call.number] = call.cq;
    add(call.cq, call.context, cq);
}

Task<> ControlPath::serve(CreateSrq& call) {
    const ProtectionDomain domain = m_objects.get<Pd>(call.pd).domain;
    const ibv_srq_attr size{call.attributes.max_wr, std::max(call.attributes.max_sge, 1U), 0};
    require(size.max_wr >= 1 && size.max_wr <= kMostWorkRequests && size.max_sge <= HCA_MAX_SGE,
            "an SRQ's size is out of range");
    SharedReceiveQueue* queue = co_await m_driver.create_srq(domain, size.max_wr, size.max_sge);
    add(call.srq, context_of(call.pd), Srq{queue, size});
    call.attributes.max_sge = size.max_sge;
    call.number = queue->number();
}

Task<> ControlPath::serve(ModifySrq& call) {
    ibv_srq_attr& attributes = m_objects.get<Srq>(call.srq).attributes;
    require((call.mask & ~IBV_SRQ_LIMIT) == 0, "an SRQ cannot be resized");
    if (call.mask != 0) {
        require(call.attributes.srq_limit <= attributes.max_wr, "an SRQ's limit is above its size");
        attributes.srq_limit = call.attributes.srq_limit;
    }
    call.attributes = attributes;
    co_return;
}

Task<> ControlPath::serve(CreateQp& call) {
    ibv_qp_init_attr& wanted = call.attributes;
    ibv_qp_cap& cap = wanted.cap;
    QpInit init{.service = service_of(wanted.qp_type)};
    init.pd = m_objects.get<Pd>(call.pd).domain;
    init.send_cq = m_objects.get<Cq>(wanted.send_cq).queue;
    init.receive_cq = m_objects.get<Cq>(wanted.recv_cq).queue;
    if (wanted.srq != nullptr) {
        init.srq = m_objects.get<Srq>(wanted.srq).queue;
        cap.max_recv_wr = 0;
        cap.max_recv_sge = 0;
    }
    init.send_depth = cap.max_send_wr;
    init.receive_depth = cap.max_recv_wr;
    init.max_sge = std::max({cap.max_send_sge, cap.max_recv_sge, 1U});
    init.max_inline = cap.max_inline_data;
    require(std::max(init.send_depth, init.receive_depth) <= kMostWorkRequests &&
                init.max_sge <= HCA_MAX_SGE && init.max_inline <= kMostInline,
            "a QP's capabilities are beyond the device's");
    // As much as its WQEs have room for anyway.
    cap.max_send_sge = std::max(cap.max_send_sge, 1U);
    cap.max_inline_data = std::max<std::uint32_t>(cap.max_inline_data, sizeof(hca_sge));

    QueuePair* pair = co_await m_driver.create_qp(init);
    call.number = pair->number();
    m_objects.qps[call.number] = call.qp;
    add(call.qp, context_of(call.pd), Qp{pair, wanted, {.cap = cap}});
}

Task<> ControlPath::serve(ModifyQp& call) {
    Qp& qp = m_objects.get<Qp>(call.qp);
    if (qp.attributes.qp_state >= IBV_QPS_RTR) {
        const hca_qp_state state = co_await m_driver.query_qp_state(qp.pair);
        qp.attributes.qp_state = static_cast<ibv_qp_state>(state);
    }
    const ibv_qp_attr after = modified(qp.initial.qp_type, qp.attributes, call);
    const QpAttributes attributes = for_driver(m_adapter, qp.initial.qp_type, after);
    // The adapter takes a P_Key only on the way to INIT.
    if (after.qp_state == IBV_QPS_RTR && after.pkey_index != qp.attributes.pkey_index) {
        co_await m_driver.modify_qp(qp.pair, HCA_QP_INIT, attributes);
    }
    co_await m_driver.modify_qp(qp.pair, static_cast<hca_qp_state>(after.qp_state), attributes);
    qp.attributes = after;
    if (after.qp_state == IBV_QPS_RESET) {
        forget_receives(call.qp);
    }
}

Task<> ControlPath::serve(QueryQp& call) {
    const Qp& qp = m_objects.get<Qp>(call.qp);
    const hca_qp_state state = co_await m_driver.query_qp_state(qp.pair);
    call.initial = qp.initial;
    call.attributes = qp.attributes;
    call.attributes.qp_state = static_cast<ibv_qp_state>(state);
    call.attributes.cur_qp_state = call.attributes.qp_state;
    if (qp.initial.qp_type == IBV_QPT_UD) {
        call.attributes.path_mtu = mtu_of(m_adapter);
    }
}

Task<> ControlPath::serve(CreateAh& call) {
    m_objects.get<Pd>(call.pd);
    add(call.ah, context_of(call.pd), Ah{call.pd, destination_of(m_adapter, call.attributes)});
    co_return;
}

Task<> ControlPath::serve(Destroy& call) {
    const Name name = call.object;
    const auto found = m_objects.by_name.find(name);
    require(found != m_objects.by_name.end(), "an object is destroyed that this process lacks");
    co_await release(name, found->second);
    for (const auto& [queue_name, queue] : m_objects.queues) {
        queue->remove_if([name](const ProgramEvent& event) { return event.object == name; });
    }
    call = found->second.taken;
    m_objects.by_name.erase(found);
}

Task<> ControlPath::release(Name name, Object& object) {
    if (const Pd* pd = std::get_if<Pd>(&object.body)) {
        for (const auto& [other_name, other] : m_objects.by_name) {
            const Ah* ah = std::get_if<Ah>(&other.body);
            require(ah == nullptr || ah->pd != name, "a PD still has an address handle", EBUSY);
        }
        co_await m_driver.dealloc_pd(pd->domain);
    } else if (const Mr* mr = std::get_if<Mr>(&object.body)) {
        co_await m_driver.deregister_region(mr->region);
        m_windows.close(mr->window);
    } else if (const Cq* cq = std::get_if<Cq>(&object.body)) {
        const std::uint32_t number = cq->queue->number();
        co_await m_driver.destroy_cq(cq->queue);
        m_objects.cqs.erase(number);
    } else if (const Srq* srq = std::get_if<Srq>(&object.body)) {
        co_await m_driver.destroy_srq(srq->queue);
        forget_receives(name);
    } else if (const Qp* qp = std::get_if<Qp>(&object.body)) {
        const std::uint32_t number = qp->pair->number();
        co_await m_driver.destroy_qp(qp->pair);
        m_objects.qps.erase(number);
        forget_receives(name);
    }
}

void ControlPath::forget_receives(Name queue) {
    std::erase_if(m_objects.receives,
                  [queue](const auto& entry) { return entry.second.queue == queue; });
}

Task<> ControlPath::serve(CloseQueue& call) {
    // The newest first, as each uses only older ones.
    std::map<std::uint64_t, Name, std::greater<>> doomed;
    for (const auto& [name, object] : m_objects.by_name) {
        const Cq* cq = std::get_if<Cq>(&object.body);
        const auto closing = m_objects.queues.find(call.queue);
        require(
            cq == nullptr || closing == m_objects.queues.end() || cq->channel != closing->second,
            "a completion channel still has a CQ", EBUSY);
        if (object.context == call.queue) {
            doomed[object.serial] = name;
        }
    }
    for (const auto& [serial, name] : doomed) {
        Destroy destroy{name};
        co_await serve(destroy);
    }
    m_objects.queues.erase(call.queue);
}

}  // namespace hcasim::host::programs
