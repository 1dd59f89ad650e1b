// A testbench with a replacement policy of its own for the QP cache. Sixteen senders take turns at
// one receiver, whose cache holds eight QPs. `custom_cache lru` runs the built-in policy instead.

#include <algorithm>
#include <iostream>

#include "models/base/replacement.h"
#include "testbenches/fitting.h"
#include "testbenches/simulation.h"
#include "testbenches/trace_workload.h"
#include "traces/patterns.h"

namespace {

using namespace hcasim;

/// Evicts the line that was used last. In a cycle, that is the one that is needed latest.
class MostRecentlyUsed final : public ReplacementPolicy {
public:
    void on_fill(CacheLine& line) override { on_hit(line); }
    void on_hit(CacheLine& line) override { line.note = ++m_uses; }

    std::size_t victim(std::span<CacheLine> set) override {
        return std::ranges::max_element(set, {}, &CacheLine::note) - set.begin();
    }

private:
    std::uint64_t m_uses = 0;
};

}  // namespace

int sc_main(int argc, char** argv) {
    const bool uses_lru = argc > 1 && std::string_view(argv[1]) == "lru";
    bench::Config given;
    given.hca.core.qp_cache = {.entries = 8, .ways = 8};
    if (!uses_lru) {
        given.hca.core.qp_cache.policy_factory = [] {
            return std::make_unique<MostRecentlyUsed>();
        };
    }
    bench::Config config = given.for_run(wire::Network::infiniband);
    bench::TraceWorkload incast(traces::incast(17, Bytes::mib(1)), config);
    bench::fit_fabric(config, incast);
    bench::Simulation simulation(config, incast);
    const bench::Result result = simulation.run();

    const hca::Counters& counters = simulation.cluster().hca(0).counters();
    const double missed = static_cast<double>(counters.qp_cache_misses) /
                          static_cast<double>(counters.qp_cache_lookups);
    std::cout << (uses_lru ? "LRU" : "MRU") << " misses " << 100 * missed << "% of the time, and "
              << "the incast takes " << result.sim_time.in_us() << " us\n";
    // In a cycle twice the cache's size, LRU always misses, and the best policy about half the
    // time.
    const bool is_as_expected = uses_lru ? missed > 0.9 : missed < 0.6;
    return result.status == bench::RunStatus::ok && is_as_expected ? 0 : 1;
}

int main(int argc, char** argv) {
    return kernel::run_sc_main(argc, argv);
}
