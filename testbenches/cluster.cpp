#include "testbenches/cluster.h"

#include <fmt/format.h>

#include "host_if/payload.h"

namespace hcasim::bench {
namespace {

/// No other process shares the kernel, so this sets only how often the observer is called.
constexpr Time kQuantum = Time::us(1);

}  // namespace

Cluster::Cluster(const Config& config, std::uint32_t hosts, const Wiring& wiring)
    : m_config(config), m_plan(config.plan()), m_kernel("kernel", kQuantum) {
    if (config.explain) {
        calendar().profiler().enable();
    }
    m_firmware_hosts = m_config.firmware.hosts_among(hosts);
    std::vector<link::Port*> ports;
    for (std::uint32_t number = 0; number < hosts; ++number) {
        add_host(number, wiring);
        ports.push_back(&m_hcas.back()->port());
    }
    m_fabric = std::make_unique<fabric::Fabric>(calendar(), m_packets, m_plan, ports);
    if (!m_config.rtl.blocks.empty()) {
        add_rtl();
    }
    m_kernel.elaborate();
    if (m_rtl) {
        m_rtl->start();
    }
}

void Cluster::add_host(std::uint32_t number, const Wiring& wiring) {
    const std::uint32_t group = m_config.overrides.group_of(number);
    if (group == number) {
        m_parameters[group] = m_config.overrides.apply({m_config.hca, m_config.host}, number);
    }
    const HostParameters& parameters = m_parameters.at(group);
    const std::string host_name = fmt::format("host{}", number);
    const std::string hca_name = fmt::format("hca{}", number);
    calendar().profiler().set_place(host_name);
    host::Host& host = *m_hosts.emplace_back(
        std::make_unique<host::Host>(host_name.c_str(), calendar(), parameters.host,
                                     Random(m_config.seed, Stream::iotlb, number)));
    const cpu::Image* firmware =
        m_firmware_hosts.contains(number) ? m_config.firmware.image.get() : nullptr;
    if (firmware != nullptr) {
        host.driver().set_command_timeout(m_config.firmware.timeout_for(parameters.hca.cpu),
                                          host_name);
    }
    hca::Hca& adapter = *m_hcas.emplace_back(std::make_unique<hca::Hca>(
        hca_name.c_str(), calendar(), m_packets, parameters.hca, number, firmware));
    if (wiring) {
        wiring(host, adapter);
    } else {
        host.plug_in(adapter.bar, adapter.dma);
    }
    if (m_config.pcie_switch.adapters > 0) {
        add_to_pcie_switch(number);
    }
}

void Cluster::add_to_pcie_switch(std::uint32_t number) {
    using host::PayloadSpace;
    if (number % m_config.pcie_switch.adapters == 0) {
        m_pcie_switches.emplace_back(calendar().profiler(), m_config.pcie_switch,
                                     m_config.hca.pcie);
    }
    const pcie::AddressRange gpu_memory{PayloadSpace::kSource,
                                        m_config.gpu_buffers ? 2 * PayloadSpace::kAreaBytes : 0};
    hca(number).pcie().plug_into(m_pcie_switches.back().add_port(gpu_memory));
}

void Cluster::add_rtl() {
    m_rtl = rtl::Cosimulation::make(calendar(), m_config.rtl, m_config.seed);
    for (const std::uint32_t host :
         m_config.rtl.hosts.among(static_cast<std::uint32_t>(m_hcas.size()), "rtl.hosts")) {
        m_rtl->add(host, hca(host), m_parameters.at(m_config.overrides.group_of(host)).hca);
    }
}

std::vector<host::Driver*> Cluster::drivers() {
    std::vector<host::Driver*> all;
    for (const auto& host : m_hosts) {
        all.push_back(&host->driver());
    }
    return all;
}

hca::Counters Cluster::hca_counters() const {
    hca::Counters total;
    for (const auto& adapter : m_hcas) {
        accumulate(total, adapter->counters());
    }
    return total;
}

ClusterCounters Cluster::counters() const {
    ClusterCounters total{hca_counters(), {}, m_fabric->counters()};
    for (const auto& adapter : m_hcas) {
        accumulate(total.faults, adapter->faults().counters());
        accumulate(total.pcie, adapter->pcie().counters());
    }
    for (const auto& host : m_hosts) {
        accumulate(total.host, host->root_complex().path().counters());
    }
    return total;
}

}  // namespace hcasim::bench
