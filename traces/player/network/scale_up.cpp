#include "traces/player/network/scale_up.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace hcasim::traces {

ScaleUpNetwork::Link::Link(ScaleUpNetwork& network, bool is_outward)
    : m_network(network),
      m_probe(network.m_calendar.profiler().add(
          is_outward ? "scale-up link, out" : "scale-up link, in", ProbeKind::server)) {}

void ScaleUpNetwork::Link::catch_up() {
    const Time now = m_network.m_calendar.now();
    const Time elapsed = now - std::exchange(m_served_at, now);
    m_served =
        m_transfers.empty() ? 0 : m_served + static_cast<double>(elapsed.in_ps()) / m_weights;
}

void ScaleUpNetwork::Link::carry(double bytes, bool is_reduced, double weight, Callback<> done) {
    const double ps = bytes * m_network.m_ps_per_byte /
                      (is_reduced ? m_network.m_options.reduction_efficiency : 1);
    catch_up();
    m_weights = (m_transfers.empty() ? 0 : m_weights) + weight;
    m_transfers.push({m_served + ps / weight, m_count++, weight, done});
    m_network.m_calendar.profiler().busy(m_probe, Time::ps(std::llround(ps)));
    plan_check();
}

/// A new transfer only delays the others, so a check that comes too early plans the next.
void ScaleUpNetwork::Link::plan_check() {
    if (m_transfers.empty()) {
        return;
    }
    const double ps = (m_transfers.top().end - m_served) * m_weights;
    const Time when = m_served_at + Time::ps(std::max(std::llround(ps), 1LL));
    if (when < m_next_check) {
        m_next_check = when;
        m_network.schedule(when, m_network.m_check, this);
    }
}

void ScaleUpNetwork::Link::check() {
    if (m_next_check != m_network.m_calendar.now()) {
        return;
    }
    catch_up();
    while (!m_transfers.empty() && m_transfers.top().end < m_served + 1) {
        const Callback<> done = m_transfers.top().done;
        m_weights -= m_transfers.top().weight;
        m_transfers.pop();
        done();
    }
    m_next_check = Time::never();
    plan_check();
}

ScaleUpNetwork::ScaleUpNetwork(Calendar& calendar, const ServerOptions& options)
    : m_calendar(calendar),
      m_options(options),
      m_ps_per_byte(8e12 / static_cast<double>(options.rate.bits_per_second()) /
                    options.efficiency),
      m_check(calendar.event<&ScaleUpNetwork::check>(this)),
      m_arrive(calendar.event<&ScaleUpNetwork::arrive>(this)) {}

ScaleUpNetwork::Link& ScaleUpNetwork::link(std::uint32_t host, bool is_outward) {
    if (const auto found = m_links.find({host, is_outward}); found != m_links.end()) {
        return found->second;
    }
    m_calendar.profiler().set_place("host" + std::to_string(host));
    return m_links.try_emplace({host, is_outward}, *this, is_outward).first->second;
}

void ScaleUpNetwork::send(std::uint32_t source, std::uint32_t destination, std::uint64_t bytes,
                          bool is_short, std::function<void()> on_arrival) {
    auto entry = m_lanes.find({source, destination, is_short});
    if (entry == m_lanes.end()) {
        const Lane lane{*this, {&link(source, true), &link(destination, false)}};
        entry = m_lanes.try_emplace({source, destination, is_short}, lane).first;
    }
    count(bytes);
    entry->second.messages.push({bytes, m_arrivals.add(std::move(on_arrival))});
    entry->second.start_next();
}

void ScaleUpNetwork::Lane::start_next() {
    if (links_left > 0 || messages.empty()) {
        return;
    }
    links_left = links.size();
    for (Link* link : links) {
        link->carry(static_cast<double>(messages.front().first), false, 1,
                    Callback<>::to<&Lane::on_carried>(this));
    }
}

void ScaleUpNetwork::Lane::on_carried() {
    if (--links_left == 0) {
        network.schedule(network.m_calendar.now() + network.latency(), network.m_arrive,
                         std::uint64_t{messages.take().second});
        start_next();
    }
}

void ScaleUpNetwork::arrive(std::uint64_t arrival) {
    m_arrivals.take(static_cast<std::uint32_t>(arrival))();
}

}  // namespace hcasim::traces
