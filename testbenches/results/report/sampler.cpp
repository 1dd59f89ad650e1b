#include "testbenches/results/report/sampler.h"

#include <fmt/format.h>

namespace hcasim::bench {
namespace {

constexpr std::size_t kMostReadings = 160;

}  // namespace

Sampler::Sampler(Cluster& cluster) : m_cluster(cluster), m_zero(cluster.calendar().now()) {
    for (std::size_t island = 0; island < cluster.islands(); ++island) {
        const fabric::Network& network = cluster.fabric(island).network();
        for (const fabric::CableEnd end : network.all_ports()) {
            if (const link::Port* port = network.port_at(end); port->connected()) {
                m_ports.push_back({port, island, end, port->counters().port_xmit_bytes});
            }
        }
    }
    const std::vector<ProbeRecord> parts = cluster.calendar().profiler().totals(m_zero);
    for (std::size_t index = 0; index < parts.size(); ++index) {
        const ProbeRecord& part = parts[index];
        if ((is_server(part.kind) || part.is_resource()) &&
            (part.place == "host0" || part.place == "host1")) {
            (part.is_resource() ? m_resources : m_parts).push_back(static_cast<Probe>(index));
        }
    }
    // Reading a large cluster costs about as much as simulating it for a microsecond.
    m_step = m_step * static_cast<std::int64_t>(1 + m_ports.size() / 20'000);
    m_first = read();
}

Sampler::Reading Sampler::read() const {
    Reading reading;
    reading.sent.reserve(m_ports.size());
    reading.queued.reserve(m_ports.size());
    for (const Port& own : m_ports) {
        const link::Counters& counters = own.port->counters();
        reading.sent.push_back(static_cast<float>(counters.port_xmit_bytes - own.bytes_at_first));
        reading.queued.push_back(static_cast<float>(own.port->queued_bytes()));
        const bool is_adapter =
            own.end.is_host() && own.end.node < m_cluster.plan(own.island).parameters.island.hosts;
        reading.delivered += is_adapter ? counters.port_rcv_bytes : 0;
    }
    for (const Probe part : m_parts) {
        reading.busy.push_back(m_cluster.calendar().profiler().record(part).total);
    }
    Calendar& calendar = m_cluster.calendar();
    for (const Probe resource : m_resources) {
        reading.used.push_back(calendar.profiler().record(resource).area_at(calendar.now()));
    }
    return reading;
}

void Sampler::double_step() {
    for (std::size_t index = 0; index < m_readings.size() / 2; ++index) {
        Reading later = std::move(m_readings[2 * index + 1]);
        std::ranges::transform(later.queued, m_readings[2 * index].queued, later.queued.begin(),
                               [](float a, float b) { return std::max(a, b); });
        m_readings[index] = std::move(later);
    }
    m_readings.resize(m_readings.size() / 2);
    m_step = m_step * 2;
}

void Sampler::catch_up(Time now) {
    std::optional<Reading> present;
    while (is_due(now)) {
        if (!present) {
            present = read();
        }
        m_readings.push_back(*present);
        if (m_readings.size() == kMostReadings) {
            double_step();
        }
    }
}

void Sampler::finish(Time elapsed) {
    m_elapsed = std::max(elapsed, Time::ps(1));
    catch_up(m_zero + elapsed);
    m_readings.resize(
        std::min<std::size_t>(m_readings.size(), (m_elapsed.in_ps() - 1) / m_step.in_ps()));
    m_readings.push_back(read());
}

double Sampler::nanoseconds_in(std::size_t step) const {
    return std::min(m_step, m_elapsed - m_step * static_cast<std::int64_t>(step)).in_ns();
}

double Sampler::gbps_of(std::size_t port, std::size_t step) const {
    const Reading& before = step == 0 ? m_first : m_readings[step - 1];
    const double gbps =
        8 * (m_readings[step].sent[port] - before.sent[port]) / nanoseconds_in(step);
    // A reading may be a quantum late.
    return std::min(gbps, static_cast<double>(m_ports[port].port->rate().bits_per_second()) / 1e9);
}

double Sampler::busy_share_of(std::size_t part, std::size_t step) const {
    const Reading& before = step == 0 ? m_first : m_readings[step - 1];
    return std::clamp(
        (m_readings[step].busy[part] - before.busy[part]).in_ns() / nanoseconds_in(step), 0.0, 1.0);
}

double Sampler::mean_use_of(std::size_t resource, std::size_t step) const {
    const Reading& before = step == 0 ? m_first : m_readings[step - 1];
    const double area = m_readings[step].used[resource] - before.used[resource];
    const Capacity& capacity =
        m_cluster.calendar().profiler().record(m_resources[resource]).capacity;
    return std::clamp(area / nanoseconds_in(step), 0.0, static_cast<double>(capacity.amount));
}

double Sampler::delivered_gbps(std::size_t step) const {
    const Reading& before = step == 0 ? m_first : m_readings[step - 1];
    return 8 * static_cast<double>(m_readings[step].delivered - before.delivered) /
           nanoseconds_in(step);
}

std::string Sampler::name_of(const Port& port) const {
    const fabric::Plan& plan = m_cluster.plan(port.island);
    const fabric::Topology& topology = plan.topology;
    const auto label = [&topology](fabric::CableEnd end) {
        return end.is_host() ? topology.description_of(end.node) : topology.switches[end.node].name;
    };
    const fabric::CableEnd peer =
        port.end.is_host()
            ? plan.peer_of_host(port.end.node)
            : topology.cables[plan.cables_of(port.end.node)[port.end.port]].far_from(port.end.node);
    return fmt::format("{}{}{} to {}", port.island == 0 ? "" : "roce.", label(port.end),
                       port.end.is_host() ? "" : fmt::format(":{}", port.end.port + 1),
                       label(peer));
}

}  // namespace hcasim::bench
