#include "testbenches/workloads/perf/neighbour.h"

#include <limits>

namespace hcasim::bench {
namespace {

Config config_of_neighbour(Config config) {
    // Enough to load the adapter, and not only the cores.
    constexpr std::uint32_t kCores = 16;
    constexpr std::uint32_t kOutstanding = 1024;
    const PerfOptions given = std::exchange(config.perf, {});
    config.perf.qps = given.neighbour_qps;
    config.perf.cores = std::min(kCores, given.neighbour_qps);
    config.perf.tx_depth = std::max(2U, kOutstanding / given.neighbour_qps);
    config.perf.cq_mod = 1;
    config.size = given.neighbour_size;
    config.all_sizes = false;
    config.payload = false;
    config.trace.iterations = std::numeric_limits<std::uint32_t>::max();
    return config;
}

}  // namespace

PerfNeighbour::PerfNeighbour(host::Driver& client, host::Driver& server, const Config& config)
    : m_config(config_of_neighbour(config)),
      m_test(PerfTest::make("write_bw", m_config)),
      m_client(client.function(1), 0, m_test, m_config),
      m_server(server.function(1), config.perf.server, m_test, m_config),
      m_observer(client.cpu()) {
    m_client.meet(m_server);
    m_server.meet(m_client);
    server.function(1).memory().watch(host::PayloadSpace::kLanding, host::PayloadSpace::kAreaBytes,
                                      host::Memory::Watcher::to<&PerfNeighbour::on_landing>(this));
}

host::Task<> PerfNeighbour::open() {
    co_await m_client.open();
    co_await m_server.open();
}

host::Task<> PerfNeighbour::start() {
    m_loop.emplace(m_client, m_test, m_test.sizes.front());
    m_task = m_loop->run();
    m_task.start();
    const std::uint64_t one_round = std::uint64_t{m_test.options.qps} * m_test.options.tx_depth;
    while (m_loop->completed() < one_round) {
        co_await m_observer.sleep(Time::us(10));
    }
}

void PerfNeighbour::start_measuring() {
    m_since = m_observer.now();
    m_bytes_landed = 0;
}

double PerfNeighbour::gbps() const {
    const auto bits = static_cast<double>(m_bytes_landed * 8);
    return bits / std::max((m_observer.now() - m_since).in_ns(), 1.0);
}

}  // namespace hcasim::bench
