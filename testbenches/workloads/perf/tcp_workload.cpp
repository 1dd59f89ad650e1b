#include "testbenches/workloads/perf/tcp_workload.h"

#include <fmt/format.h>

#include <numeric>
#include <utility>

#include "testbenches/workloads/perf/rows.h"

namespace hcasim::bench {

TcpPerfWorkload::TcpPerfWorkload(PerfTest test) : m_test(std::move(test)) {
    const PerfOptions& options = m_test.options;
    if (options.post_list > 1 || options.events || options.memory || options.regions > 1 ||
        options.rate_limit || options.weights.size() > 1 || options.priorities.size() > 1 ||
        !options.service_levels.empty() || options.inline_size || options.cq_mod ||
        options.cores > 1 || options.gpu_driven || !m_test.takes_turns() || !options.mix.empty()) {
        throw InputError(
            "--transport: of perf's options, tcp takes only the size, --iters, --qps, --tx-depth "
            "and --bidirectional");
    }
}

double TcpPerfWorkload::expected_bytes() const {
    const double sizes = std::accumulate(m_test.sizes.begin(), m_test.sizes.end(), 0.0);
    return sizes * m_test.iterations * m_test.options.qps * (m_test.both_post() ? 2 : 1);
}

void TcpPerfWorkload::set_up(const Config& config, std::span<host::Driver* const> drivers) {
    const std::uint32_t server = m_test.options.server;
    m_sides.emplace_back(*this, *drivers[0], server, config.payload);
    m_sides.emplace_back(*this, *drivers[server], 0, config.payload);
    for (Side& side : m_sides) {
        side.opening = side.open(config.tcp, config.payload);
        side.opening.start();
    }
}

void TcpPerfWorkload::start() {
    m_started = now();
    m_acknowledged = 0;
    m_samples.clear();
    if (m_test.measures_latency) {
        m_sides[0].send(0);
        return;
    }
    const std::uint32_t first = std::min(m_test.iterations, m_test.options.tx_depth);
    for (std::size_t index = 0; index < (m_test.both_post() ? 2U : 1U); ++index) {
        m_sides[index].unsent.assign(m_test.options.qps, m_test.iterations - first);
        for (std::uint32_t count = 0; count < first * m_test.options.qps; ++count) {
            m_sides[index].send(static_cast<std::uint16_t>(count % m_test.options.qps));
        }
    }
}

void TcpPerfWorkload::on_round_trip() {
    m_last_finish = now();
    m_samples.push_back(now() - std::exchange(m_started, now()));
    if (m_samples.size() < m_test.iterations) {
        m_sides[0].send(0);
        return;
    }
    std::ranges::sort(m_samples);
    finish_size(latency_figures(m_test.sizes[m_rows.size()], m_samples, 0.5));
}

void TcpPerfWorkload::on_delivered() {
    m_last_finish = now();
    const std::uint64_t each_way = std::uint64_t{m_test.iterations} * m_test.options.qps;
    if (++m_acknowledged == each_way * (m_test.both_post() ? 2 : 1)) {
        const std::uint32_t size = m_test.sizes[m_rows.size()];
        const double mpps = static_cast<double>(m_acknowledged) / (now() - m_started).in_us();
        finish_size({size, each_way, {{"gbps", mpps * size * 8 / 1000}, {"mpps", mpps}}});
    }
}

void TcpPerfWorkload::finish_size(ResultRow row) {
    m_rows.push_back(std::move(row));
    if (!finished()) {
        start();
    }
}

host::tcp::Counters TcpPerfWorkload::tcp_counters() const {
    host::tcp::Counters total;
    for (const Side& side : m_sides) {
        accumulate(total, side.stack ? side.stack->counters() : host::tcp::Counters{});
    }
    return total;
}

std::vector<std::string> TcpPerfWorkload::waits() const {
    return {fmt::format("host 0 waits for host {} to {} over TCP", m_test.options.server,
                        m_test.measures_latency ? "answer" : "acknowledge its messages")};
}

void TcpPerfWorkload::report(Result& result, Time /*time_zero*/) const {
    result.ranks = 2;
    result.rows = m_rows;
    result.messages = m_messages;
    result.bytes = m_bytes;
    for (const Side& side : m_sides) {
        result.payload.verified_bytes += side.payload.totals().verified_bytes;
        result.payload.mismatches += side.payload.totals().mismatches;
    }
}

TcpPerfWorkload::Side::Side(TcpPerfWorkload& own_workload, host::Driver& own_driver,
                            std::uint32_t own_peer, bool carries_bytes)
    : workload(own_workload),
      driver(own_driver),
      peer(own_peer),
      payload(own_driver, carries_bytes) {}

host::Task<> TcpPerfWorkload::Side::open(const host::tcp::Parameters& parameters,
                                         bool carries_bytes) {
    co_await driver.open();
    const host::ProtectionDomain pd = co_await driver.alloc_pd();
    co_await payload.open(pd);
    std::set<Socket> sockets;
    for (std::uint32_t number = 0; number < workload.m_test.options.qps; ++number) {
        sockets.insert({peer, static_cast<std::uint16_t>(number)});
    }
    stack.emplace(driver, parameters, *this, host::tcp::Stack::Role::workload, carries_bytes);
    co_await stack->open(pd, payload.key(), sockets);
}

void TcpPerfWorkload::Side::send(std::uint16_t connection) {
    const std::uint32_t size = workload.m_test.sizes[workload.m_rows.size()];
    ++workload.m_messages;
    workload.m_bytes += size;
    stack->send({peer, connection}, {{size}, host::PayloadSpace::kSource});
}

std::uint64_t TcpPerfWorkload::Side::place(Socket /*socket*/, const Preamble& preamble) {
    return payload.allocate(preamble.length);
}

void TcpPerfWorkload::Side::on_message(Socket socket, const Preamble& preamble,
                                       std::uint64_t address) {
    payload.verify_and_discard(address, preamble.length, {peer, host::PayloadSpace::kSource});
    if (workload.m_test.measures_latency) {
        peer == 0 ? send(socket.number) : workload.on_round_trip();
    }
}

void TcpPerfWorkload::Side::on_acknowledged(Socket socket, std::uint64_t /*id*/) {
    if (workload.m_test.measures_latency) {
        return;
    }
    if (unsent[socket.number] > 0) {
        --unsent[socket.number];
        send(socket.number);
    }
    workload.on_delivered();
}

}  // namespace hcasim::bench
