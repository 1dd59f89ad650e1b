#pragma once

#include <functional>

#include "host_if/payload.h"
#include "testbenches/cluster.h"

namespace hcasim::bench {

/// A small cluster of a run's adapters and switches, on which --fast makes its trials.
class Rig : Pinned {
public:
    static constexpr std::uint32_t kQps = 4;
    static constexpr std::uint32_t kInlineBytes = 32;

    struct Side : Pinned {
        explicit Side(host::Driver& own) : driver(own), payload(own, false) {}

        host::Driver& driver;
        host::PayloadSpace payload;
        host::CompletionQueue* cq = nullptr;
        std::array<host::QueuePair*, kQps> qps{};
        /// For inline data.
        host::MemoryRegion scratch;
    };

    /// Gives the host to which a host's QP is connected. QPs 0 and 1 are each other's peers, and so
    /// are 2 and 3.
    using Wiring = std::function<std::uint32_t(std::uint32_t host, std::uint32_t qp)>;

    Rig(const Config& config, const std::string& topology, std::uint32_t hosts);

    /// Runs the task, and throws SimulationError unless it ends.
    void run(host::Task<> task);
    host::Task<> open(Wiring wiring);

    void write(std::uint32_t host, std::uint32_t qp, hca_send_opcode opcode, std::uint32_t bytes);
    /// Gives the time at which the host's next CQE came.
    host::Task<double> complete(std::uint32_t host);
    /// Each of the first `hosts` hosts writes `bytes`, shared among `qps` QPs. Gives the time until
    /// all is acknowledged.
    host::Task<double> stream(std::uint32_t hosts, std::uint32_t qps, std::uint32_t bytes);

    Side& side(std::uint32_t host) { return m_sides[host]; }
    Cluster& cluster() { return m_cluster; }
    double now() { return m_cluster.calendar().now().in_ns(); }

private:
    Config m_config;
    Cluster m_cluster;
    std::deque<Side> m_sides;
};

/// SystemC elaborates only once, so each trial runs in a child process, and fills `answer` from
/// there. Returns false if the trial throws.
bool run_trial(std::span<std::byte> answer, const std::function<void()>& trial);

}  // namespace hcasim::bench
