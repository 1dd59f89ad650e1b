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
      m_buffers(driver, test, config),
      m_send_queues(driver.cpu().add_resource("send queue",
                                              {test.options.tx_depth, "WQEs", "perf.tx_depth"})),
      m_queues(test.options.qps),
      m_arrival(driver.cpu()) {}

bool PerfPeer::receives_messages() const {
    return m_test.opcode == HCA_WR_SEND && m_other->posts();
}

host::Task<> PerfPeer::open() {
    const PerfOptions& options = m_test.options;
    co_await m_driver.open();
    host::QpInit init{.service = options.transport,
                      .send_depth = options.tx_depth,
                      .receive_depth = receives_messages() ? m_test.rx_depth : 0,
                      .max_inline = m_test.inline_size};
    init.pd = co_await m_driver.alloc_pd();

    const bool is_atomic = m_test.is_atomic();
    const PerfPeer* giver = m_test.opcode == HCA_WR_READ ? m_other : this;
    co_await m_buffers.open(init.pd, giver->posts() && !is_atomic,
                            giver->m_other->posts() || is_atomic);
    if (!is_atomic && (m_checks_payload || m_test.is_ping_pong())) {
        m_driver.memory().watch(host::PayloadSpace::kLanding, host::PayloadSpace::kAreaBytes,
                                host::Memory::Watcher::to<&PerfPeer::on_landing>(this));
    }

    // A ping-pong sleeps only for the other side's message.
    m_sends = co_await create_cq(options.qps * options.tx_depth,
                                 options.events && !m_test.is_ping_pong());
    m_receives = co_await create_cq(options.qps * init.receive_depth, options.events);
    init.send_cq = m_sends.cq;
    init.receive_cq = m_receives.cq;
    for (std::uint32_t qp = 0; qp < options.qps; ++qp) {
        m_queues[qp].qp = co_await m_driver.create_qp(init);
        const host::QpAttributes attributes = attributes_of(qp);
        co_await m_driver.connect(m_queues[qp].qp, attributes);
        for (std::uint32_t count = 0; count < init.receive_depth; ++count) {
            post_receive(qp);
        }
        co_await cpu().catch_up();
    }
}

host::Task<PerfPeer::Completions> PerfPeer::create_cq(std::uint32_t depth, bool sleeps) {
    host::CqInit init{.depth = depth,
                      .moderation_period = m_test.options.event_period,
                      .moderation_count = static_cast<std::uint16_t>(m_test.options.event_count)};
    if (sleeps) {
        init.channel = co_await m_driver.create_channel();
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
    return {.dest_address = m_other->m_address,
            .dest_qp = m_queues[qp].qp->number(),
            .policy = policy,
            .qkey = kPerfQkey,
            .rate_limit = options.rate_limit,
            .weight = options.weights[qp % options.weights.size()],
            .priority = options.priorities[qp % options.priorities.size()]};
}

// Sending

std::uint64_t PerfPeer::result_slot(std::uint32_t qp, std::uint64_t sequence) const {
    return m_buffers.landing(qp, 0).address +
           (1 + sequence % m_test.options.tx_depth) * wire::kAtomicBytes;
}

void PerfPeer::prepare(std::uint32_t qp, std::uint32_t size, bool signalled) {
    Queue& queue = m_queues[qp];
    const std::uint64_t sequence = m_messages_posted++;
    host::SendRequest request{.id = queue.posted++, .opcode = m_test.opcode};
    request.flags = signalled ? HCA_SEND_SIGNALLED : 0;
    if (m_test.inline_size > 0 && size <= m_test.inline_size) {
        request.flags |= HCA_SEND_INLINE;
    }
    PerfBuffers::Place local{};
    PerfBuffers::Place remote{};
    switch (m_test.opcode) {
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
        request.swap_or_add = m_test.opcode == HCA_WR_FETCH_ADD ? 1 : request.id + 1;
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
    m_bytes_posted += size;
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

host::Task<hca_cqe> PerfPeer::next_success(Completions completions, const char* what) {
    m_waiting_for = what == nullptr ? m_waiting_for : what;
    std::optional<hca_cqe> cqe;
    if (completions.channel == nullptr) {
        cqe = co_await completions.cq->next();
    }
    while (!cqe) {
        co_await cpu().catch_up();
        cqe = completions.cq->poll();
        if (!cqe) {
            completions.cq->arm();
            co_await completions.channel->next_event();
        }
    }
    m_waiting_for = what == nullptr ? m_waiting_for : nullptr;
    check_status(*cqe);
    co_return *cqe;
}

void PerfPeer::check_status(const hca_cqe& cqe) const {
    if (cqe.status != HCA_WC_SUCCESS) {
        throw SimulationError(fmt::format("host {}: a request on QP {} failed: {}", m_address,
                                          cqe.qp, host::status_text(cqe.status)));
    }
}

host::Task<std::uint32_t> PerfPeer::reap() {
    const hca_cqe cqe = co_await next_success(m_sends, "a request to complete");
    co_return retire(cqe);
}

std::optional<std::uint32_t> PerfPeer::try_reap() {
    const std::optional<hca_cqe> cqe = m_sends.cq->poll();
    if (!cqe) {
        return std::nullopt;
    }
    check_status(*cqe);
    return retire(*cqe);
}

std::uint32_t PerfPeer::retire(const hca_cqe& cqe) {
    const std::uint32_t qp = cqe.qp - HCA_FIRST_QP;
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

host::Task<> PerfPeer::take_receive() {
    const hca_cqe cqe =
        co_await next_success(m_receives, m_test.is_ping_pong() ? "a message" : nullptr);
    post_receive(cqe.qp - HCA_FIRST_QP);
}

host::Task<> PerfPeer::serve_receives() {
    while (true) {
        co_await take_receive();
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
        co_await take_receive();
        co_return;
    }
    m_waiting_for = "a write to land";
    while (!m_write_arrived) {
        co_await m_arrival.wait();
    }
    m_waiting_for = nullptr;
    m_write_arrived = false;
    cpu().spend(m_driver.costs().poll, host::Work::poll);
}

// Reporting

host::PayloadTotals PerfPeer::payload_totals(bool all_due) const {
    host::PayloadTotals totals = m_test.is_atomic() ? m_atomic_totals : m_buffers.totals();
    const std::uint64_t due = (m_test.is_one_sided_read() ? this : m_other)->m_bytes_posted;
    if (m_checks_payload && all_due && totals.mismatches == 0 && totals.verified_bytes != due) {
        totals.mismatches = 1;
    }
    return totals;
}

std::string PerfPeer::waiting_for() const {
    return m_waiting_for == nullptr ? ""
                                    : fmt::format("host {} waits for {}", m_address, m_waiting_for);
}

}  // namespace hcasim::bench
