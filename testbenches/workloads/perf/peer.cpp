#include "testbenches/workloads/perf/peer.h"

#include <fmt/format.h>

namespace hcasim::bench {
namespace {

constexpr std::uint32_t kPerfQkey = 0x11111111;

}  // namespace

PerfPeer::PerfPeer(host::Driver& driver, std::uint32_t address, const PerfTest& test,
                   const Config& config)
    : m_driver(driver),
      m_address(address),
      m_test(test),
      m_policy(config.policy),
      m_checks_payload(config.payload),
      m_seed(config.seed),
      m_buffers(driver, test, config),
      m_send_queues(driver.cpu().add_resource("send queue",
                                              {test.options.tx_depth, "WQEs", "perf.tx_depth"})),
      m_queues(test.options.qps),
      m_arrival(driver.cpu()) {}

bool PerfPeer::receives_messages() const {
    return m_test.uses(HCA_WR_SEND) && m_other->posts();
}

host::Task<> PerfPeer::open() {
    const PerfOptions& options = m_test.options;
    co_await m_driver.open();
    m_cores.emplace(m_driver.machine(), options);
    host::QpInit init{.service = options.transport,
                      .send_depth = options.tx_depth,
                      .receive_depth = receives_messages() ? m_test.rx_depth : 0,
                      .max_inline = m_test.inline_size};
    init.pd = co_await m_driver.alloc_pd();

    const bool is_atomic = m_test.is_atomic();
    const bool pushes = m_test.uses(HCA_WR_WRITE) || m_test.uses(HCA_WR_SEND);
    const bool pulls = m_test.uses(HCA_WR_READ);
    const bool gives = (pushes && posts()) || (pulls && m_other->posts());
    const bool takes = (pulls && posts()) || (pushes && m_other->posts()) || is_atomic;
    co_await m_buffers.open(init.pd, gives, takes);
    if (!is_atomic && (m_checks_payload || m_test.is_ping_pong())) {
        m_driver.memory().watch(host::PayloadSpace::kLanding, host::PayloadSpace::kAreaBytes,
                                host::Memory::Watcher::to<&PerfPeer::on_landing>(this));
    }

    // A ping-pong sleeps only for the other side's message.
    const bool sleeps_for_sends = options.events && !m_test.is_ping_pong();
    for (std::uint32_t core = 0; core < options.cores; ++core) {
        const Completions sends = co_await create_cq(core, options.tx_depth, sleeps_for_sends);
        m_sends.push_back(sends);
        const Completions receives = co_await create_cq(core, init.receive_depth, options.events);
        m_receives.push_back(receives);
    }
    for (std::uint32_t qp = 0; qp < options.qps; ++qp) {
        const std::uint32_t core = m_test.core_of(qp);
        init.core = &(*m_cores)[core];
        init.send_cq = m_sends[core].cq;
        init.receive_cq = m_receives[core].cq;
        m_queues[qp].qp = co_await m_driver.create_qp(init);
        const host::QpAttributes attributes = attributes_of(qp);
        co_await m_driver.connect(m_queues[qp].qp, attributes);
        for (std::uint32_t count = 0; count < init.receive_depth; ++count) {
            post_receive(qp);
        }
        co_await cpu(core).catch_up();
    }
}

host::Task<PerfPeer::Completions> PerfPeer::create_cq(std::uint32_t core, std::uint32_t qp_depth,
                                                      bool sleeps) {
    // One core has perftest's CQ. Many small ones would keep the adapter reading their counts.
    const std::uint64_t least = m_test.options.cores > 1 ? 16384 : 0;
    const std::uint64_t depth = std::clamp<std::uint64_t>(
        std::uint64_t{m_test.qps_of(core)} * qp_depth, least, 1U << HCA_MAX_LOG_RING);
    host::CqInit init{.depth = static_cast<std::uint32_t>(depth),
                      .moderation_period = m_test.options.event_period,
                      .moderation_count = static_cast<std::uint16_t>(m_test.options.event_count),
                      .core = &(*m_cores)[core]};
    if (sleeps) {
        init.channel = co_await m_driver.create_channel(init.core);
    }
    host::CompletionQueue* cq = co_await m_driver.create_cq(init);
    co_return Completions{cq, init.channel};
}

host::QpAttributes PerfPeer::attributes_of(std::uint32_t qp) const {
    const PerfOptions& options = m_test.options;
    host::QpPolicy policy = m_policy;
    if (!options.service_levels.empty()) {
        policy.service_level = options.service_levels[qp % options.service_levels.size()];
    }
    // Both sides create their QPs in the same order, so their numbers agree.
    return {
        .dest_address = m_other->m_address,
        .dest_qp = m_queues[qp].qp->number(),
        .policy = policy,
        .qkey = kPerfQkey,
        .rate_limit = options.rate_limit,
        .weight = static_cast<std::uint8_t>(options.weights[qp % options.weights.size()]),
        .priority = static_cast<std::uint8_t>(options.priorities[qp % options.priorities.size()])};
}

// Sending

std::uint64_t PerfPeer::result_slot(std::uint32_t qp, std::uint64_t sequence) const {
    return m_buffers.landing(qp, 0).address +
           (1 + sequence % m_test.options.tx_depth) * wire::kAtomicBytes;
}

void PerfPeer::prepare(std::uint32_t qp, PerfMessage message, bool signalled) {
    const auto [opcode, size] = message;
    const bool pulls = opcode == HCA_WR_READ || hca_is_atomic(opcode);
    Queue& queue = m_queues[qp];
    const std::uint64_t sequence = m_messages_posted++;
    host::SendRequest request{.id = queue.posted++, .opcode = opcode};
    request.flags = signalled ? HCA_SEND_SIGNALLED : 0;
    if (!pulls && m_test.inline_size > 0 && size <= m_test.inline_size) {
        request.flags |= HCA_SEND_INLINE;
    }
    PerfBuffers::Place local{};
    PerfBuffers::Place remote{};
    switch (opcode) {
    case HCA_WR_WRITE:
        local = m_buffers.source(qp, sequence);
        remote = m_other->m_buffers.landing(qp, sequence);
        m_other->m_awaited_byte = remote.address + size - 1;
        break;
    case HCA_WR_READ:
        local = m_buffers.landing(qp, sequence);
        remote = m_other->m_buffers.source(qp, sequence);
        break;
    case HCA_WR_COMPARE_SWAP:
    case HCA_WR_FETCH_ADD:
        local = {result_slot(qp, request.id), m_buffers.landing(qp, 0).key};
        remote = m_other->m_buffers.landing(qp, 0);
        request.compare = request.id;
        request.swap_or_add = opcode == HCA_WR_FETCH_ADD ? 1 : request.id + 1;
        break;
    default:
        local = m_buffers.source(qp, sequence);
        remote = {m_other->m_address, kPerfQkey};
        request.dest_qp = queue.qp->number();
    }
    request.remote_address = remote.address;
    request.rkey = remote.key;
    m_list.push_back(request);
    m_list_buffers.push_back({local.address, size, local.key});
    (pulls ? m_bytes_pulled : m_bytes_pushed) += size;
}

void PerfPeer::post(std::uint32_t qp) {
    for (std::size_t index = 0; index < m_list.size(); ++index) {
        m_list[index].list = {&m_list_buffers[index], 1};
    }
    invariant(m_queues[qp].qp->post_sends(m_list) == host::PostResult::ok,
              "a send queue with room takes a request");
    m_list.clear();
    m_list_buffers.clear();
}

std::uint32_t PerfPeer::outstanding(std::uint32_t qp) const {
    return static_cast<std::uint32_t>(m_queues[qp].posted - m_queues[qp].completed);
}

host::Task<hca_cqe> PerfPeer::next_success(std::uint32_t core, Completions& completions,
                                           const char* what) {
    completions.awaited = what;
    std::optional<hca_cqe> cqe;
    if (completions.channel == nullptr) {
        cqe = co_await completions.cq->next();
    }
    while (!cqe) {
        co_await cpu(core).catch_up();
        cqe = completions.cq->poll();
        if (!cqe) {
            completions.cq->arm();
            co_await completions.channel->next_event();
        }
    }
    completions.awaited = nullptr;
    check_status(*cqe);
    co_return *cqe;
}

void PerfPeer::check_status(const hca_cqe& cqe) const {
    if (cqe.status != HCA_WC_SUCCESS) {
        throw SimulationError(fmt::format("host {}: a request on QP {} failed: {}", m_address,
                                          cqe.qp, host::status_text(cqe.status)));
    }
}

host::Task<std::uint32_t> PerfPeer::reap(std::uint32_t core) {
    const hca_cqe cqe = co_await next_success(core, m_sends[core], "a request to complete");
    co_return retire(cqe);
}

std::optional<std::uint32_t> PerfPeer::try_reap(std::uint32_t core) {
    const std::optional<hca_cqe> cqe = m_sends[core].cq->poll();
    if (!cqe) {
        return std::nullopt;
    }
    check_status(*cqe);
    return retire(*cqe);
}

std::uint32_t PerfPeer::retire(const hca_cqe& cqe) {
    const std::uint32_t qp = index_of(cqe);
    if (m_checks_payload && m_test.is_atomic()) {
        check_atomics(qp, cqe.id + 1);
    }
    m_queues[qp].completed = cqe.id + 1;
    return qp;
}

/// Each adds one, so each must find its own place in the sequence.
void PerfPeer::check_atomics(std::uint32_t qp, std::uint64_t end) {
    for (std::uint64_t sequence = m_queues[qp].completed; sequence < end; ++sequence) {
        if (m_driver.memory().load<std::uint64_t>(result_slot(qp, sequence)) == sequence) {
            m_atomic_totals.verified_bytes += wire::kAtomicBytes;
        } else {
            ++m_atomic_totals.mismatches;
        }
    }
}

// Receiving

void PerfPeer::post_receive(std::uint32_t qp) {
    const PerfBuffers::Place place = m_buffers.landing(qp, m_receives_posted++);
    const hca_sge buffer{place.address, m_test.sizes.back() + m_test.lead_bytes(), place.key};
    invariant(m_queues[qp].qp->post_receive(0, {&buffer, 1}) == host::PostResult::ok,
              "a receive queue with room takes a buffer");
}

host::Task<> PerfPeer::take_receive(std::uint32_t core) {
    const hca_cqe cqe = co_await next_success(core, m_receives[core],
                                              m_test.is_ping_pong() ? "a message" : nullptr);
    post_receive(index_of(cqe));
}

host::Task<> PerfPeer::serve_receives(std::uint32_t core) {
    while (true) {
        co_await take_receive(core);
    }
}

void PerfPeer::on_landing(std::uint64_t address, std::uint32_t length) {
    if (m_checks_payload) {
        m_buffers.verify(address, length, m_other->m_address);
    }
    if (m_awaited_byte - address < length) {
        m_write_arrived = true;
        m_arrival.notify();
    }
}

host::Task<> PerfPeer::await_message() {
    if (m_test.opcode == HCA_WR_SEND) {
        co_await take_receive(0);
        co_return;
    }
    m_awaits_write = true;
    while (!m_write_arrived) {
        co_await m_arrival.wait();
    }
    m_awaits_write = false;
    m_write_arrived = false;
    cpu().spend((*m_cores)[0].costs.poll, host::Work::poll);
}

// Reporting

host::PayloadTotals PerfPeer::payload_totals(bool all_due) const {
    host::PayloadTotals totals = m_test.is_atomic() ? m_atomic_totals : m_buffers.totals();
    const std::uint64_t due = m_bytes_pulled + m_other->m_bytes_pushed;
    if (m_checks_payload && all_due && totals.mismatches == 0 && totals.verified_bytes != due) {
        totals.mismatches = 1;
    }
    return totals;
}

std::string PerfPeer::waiting_for() const {
    const char* what = m_awaits_write ? "a write to land" : nullptr;
    for (const std::vector<Completions>* each_core : {&m_sends, &m_receives}) {
        for (const Completions& completions : *each_core) {
            what = what == nullptr ? completions.awaited : what;
        }
    }
    return what == nullptr ? "" : fmt::format("host {} waits for {}", m_address, what);
}

}  // namespace hcasim::bench
