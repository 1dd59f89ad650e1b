#pragma once

#include <deque>
#include <vector>

#include "host_if/driver.h"
#include "host_if/platform/doorbell_page.h"
#include "testbenches/config/perf_options.h"

namespace hcasim::bench {

/// What posts and polls on one host of a perf test: the CPU's cores, or a GPU's warps.
class PerfCores : Pinned {
public:
    /// Make it in the host's own task, so that its events belong to that host.
    PerfCores(const host::Machine& host, const PerfOptions& options);

    const host::Machine& operator[](std::uint32_t core) const { return m_machines[core]; }

private:
    host::Parameters m_costs;
    std::deque<host::Cpu> m_cpus;
    std::deque<host::DoorbellPage> m_pages;
    std::vector<host::Machine> m_machines;
};

}  // namespace hcasim::bench
