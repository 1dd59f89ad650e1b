#pragma once

#include "testbenches/workloads/perf/bandwidth_loop.h"

namespace hcasim::bench {

/// Another tenant of a perf test's two adapters. It keeps many QPs of function 1 busy with writes,
/// for as long as the test lasts.
class PerfNeighbour : Pinned {
public:
    /// The drivers are those of the physical functions.
    PerfNeighbour(host::Driver& client, host::Driver& server, const Config& config);

    /// Call it when the test has made its own QPs, so that both ends get the same numbers.
    host::Task<> open();
    /// Starts the load, and returns when it has filled the caches and the queues.
    host::Task<> start();
    void stop() { m_loop->stop(); }

    /// Its rate counts from here.
    void start_measuring();
    double gbps() const;

private:
    void on_landing(std::uint64_t /*address*/, std::uint32_t length) { m_bytes_landed += length; }

    Config m_config;
    PerfTest m_test;
    PerfPeer m_client;
    PerfPeer m_server;
    host::Cpu& m_observer;
    std::optional<BandwidthLoop> m_loop;
    host::Task<> m_task;
    Time m_since;
    std::uint64_t m_bytes_landed = 0;
};

}  // namespace hcasim::bench
