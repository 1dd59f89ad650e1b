#include "testbenches/workloads/perf/cores.h"

namespace hcasim::bench {
namespace {

/// A warp's threads write the WQEs of a list side by side, and one of them rings the doorbell.
host::Parameters costs_of_a_warp(host::Parameters costs) {
    costs.post_send = costs.gpu_post;
    costs.post_wqe = {};
    costs.post_receive = costs.gpu_poll;
    costs.poll = costs.gpu_poll;
    costs.blueflame = host::BlueFlame::off;
    return costs;
}

}  // namespace

PerfCores::PerfCores(const host::Machine& host, const PerfOptions& options)
    : m_costs(options.gpu_driven ? costs_of_a_warp(host.costs) : host.costs) {
    if (options.cores == 1 && !options.gpu_driven) {
        m_machines.push_back(host);
        return;
    }
    Calendar& calendar = host.cpu.calendar();
    host.cpu.take_place();
    const std::uint32_t pages =
        std::min(options.doorbell_pages.value_or(options.cores), options.cores);
    for (std::uint32_t page = 0; page < pages; ++page) {
        m_pages.emplace_back(calendar, host.registers, m_costs, page + pages < options.cores);
    }
    m_machines.reserve(options.cores);
    for (std::uint32_t core = 0; core < options.cores; ++core) {
        host::Cpu& cpu = m_cpus.emplace_back(calendar, options.gpu_driven ? "GPU warp" : "CPU");
        m_machines.push_back(
            {cpu, host.memory, m_pages[core % pages], m_costs, options.gpu_driven});
    }
}

}  // namespace hcasim::bench
