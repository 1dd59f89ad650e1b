#pragma once

#include <deque>

#include "models/base/prefetch.h"
#include "testbenches/cluster.h"

namespace hcasim {

/// A large cluster's state outgrows the processor's caches, and its run time would be mostly
/// misses that come one by one. This tells the calendar what to load shortly before a host or a
/// switch runs. It changes no result. docs/performance.md gives what each part of it gains.
class Prefetcher : Pinned {
public:
    /// `lane` is the one that most packets are expected on.
    explicit Prefetcher(std::uint8_t lane) : m_lane(lane) {}

    // Call these once the cables are laid, hosts first.
    void add(hca::Pipeline& adapter, const host::RootComplex& root_complex);
    void add(fabric::Switch& node);

private:
    struct Parts;

    struct HostWarmer {
        void warm(WarmStep step) const;

        const hca::Pipeline& adapter;
        const host::RootComplex& root_complex;
        std::uint8_t lane;
    };

    struct SwitchWarmer {
        void warm(WarmStep step) const;

        const fabric::Switch& node;
        std::uint8_t lane;
    };

    std::uint8_t m_lane;
    std::deque<HostWarmer> m_hosts;
    std::deque<SwitchWarmer> m_switches;
};

}  // namespace hcasim
