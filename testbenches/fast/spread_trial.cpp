#include "testbenches/fast/spread_trial.h"

#include <fmt/format.h>

namespace hcasim::bench {
namespace {

constexpr std::uint32_t kLeaves = 3;
constexpr std::uint32_t kMostHostsOfALeaf = 16;
constexpr std::uint32_t kEndless = 1 << 30;

}  // namespace

/// DCQCN saws up and down over hundreds of microseconds.
SpreadTrial::SpreadTrial(const Config& config, const fabric::FlowAdapter& adapter)
    : m_config(config),
      m_adapter(adapter),
      m_settling(Time::us(config.hca.congestion.signals().notifications ? 300 : 100)) {
    const fabric::Plan plan = config.plan();
    const fabric::CableEnd leaf = plan.peer_of_host(0);
    if (!leaf.is_switch()) {
        return;
    }
    for (const std::uint32_t cable : plan.cables_of(leaf.node)) {
        if (cable != fabric::kNone) {
            ++(plan.topology.cables[cable].joins_switches() ? m_uplinks : m_hosts);
        }
    }
    const std::uint64_t scale = divide_up(m_hosts, kMostHostsOfALeaf);
    m_hosts = static_cast<std::uint32_t>(divide_up(m_hosts, scale));
    m_uplinks = static_cast<std::uint32_t>(divide_up(m_uplinks, scale));
}

double SpreadTrial::bytes() const {
    const std::uint32_t links = m_uplinks > 1 ? kLeaves * std::min(m_hosts, m_uplinks) : 0;
    return links * m_adapter.one_way_rate * 3 * m_settling.in_ns();
}

std::uint32_t SpreadTrial::peer_of(std::uint32_t host, std::uint32_t qp) const {
    return (host + m_hosts * (qp % 2 == 0 ? 1 : kLeaves - 1)) % (kLeaves * m_hosts);
}

double SpreadTrial::run() const {
    Rig rig(m_config, fmt::format("leaf-spine:{},{},{}", kLeaves, m_uplinks, m_hosts),
            kLeaves * m_hosts);
    double loss = 0;
    rig.run(compare(rig, loss));
    return loss;
}

host::Task<> SpreadTrial::compare(Rig& rig, double& loss) const {
    co_await rig.open(std::bind_front(&SpreadTrial::peer_of, this));
    const double as_flows = co_await send_flows(rig);
    const double as_packets = co_await send_packets(rig);
    loss = std::max(1 - as_packets / as_flows, 0.0);
    rig.cluster().calendar().stop();
}

host::Task<double> SpreadTrial::send_flows(Rig& rig) const {
    host::Cpu& cpu = rig.side(0).driver.cpu();
    fabric::FlowNetwork network(rig.cluster().fabric().network(), m_adapter);
    Unheeded owner;
    for (std::uint32_t number = 0; number < 2 * kLeaves * m_hosts; ++number) {
        fabric::Flow* flow = network.add({number / 2, peer_of(number / 2, number % 2)}, owner);
        if (flow == nullptr) {
            throw SimulationError(network.obstacle());
        }
        network.send(*flow, cpu.now(), kEndless);
    }
    co_await cpu.sleep(m_settling);
    const double before = network.delivered();
    co_await cpu.sleep(m_settling * 2);
    const double moved = network.delivered() - before;
    network.stop();
    while (!network.is_idle()) {
        co_await cpu.sleep(m_settling);
    }
    co_return moved;
}

host::Task<double> SpreadTrial::send_packets(Rig& rig) const {
    host::Cpu& cpu = rig.side(0).driver.cpu();
    for (std::uint32_t number = 0; number < 2 * kLeaves * m_hosts; ++number) {
        rig.write(number / 2, number % 2, HCA_WR_WRITE, kEndless);
    }
    co_await cpu.sleep(m_settling);
    const std::uint64_t before = rig.cluster().hca_counters().rx_data_bytes;
    co_await cpu.sleep(m_settling * 2);
    co_return static_cast<double>(rig.cluster().hca_counters().rx_data_bytes - before);
}

}  // namespace hcasim::bench
