#pragma once

#include <deque>

#include "fabric/fabric.h"
#include "models/link/tests/end_port.h"

namespace hcasim::fabric::test {

/// A fabric of 100G cables of 1 us, and switches of 100 ns, between bare ports.
struct Bench {
    explicit Bench(Parameters parameters, wire::Network kind = wire::Network::infiniband)
        : Bench(std::move(parameters),
                {.framing = {kind}, .rate = Rate::gbps(100), .latency = Time::us(1)}) {}

    Bench(Parameters parameters, const link::Parameters& link)
        : plan(with_latency(std::move(parameters)), link) {
        std::vector<link::Port*> ports;
        for (std::uint32_t host = 0; host < plan.topology.host_count(); ++host) {
            ports.push_back(
                &hosts.emplace_back(calendar, pool, plan.link, Bytes::kib(256), host).port);
        }
        fabric = std::make_unique<Fabric>(calendar, pool, plan, ports);
    }

    static Parameters with_latency(Parameters parameters) {
        parameters.switch_latency = Time::ns(100);
        return parameters;
    }

    /// The time that one packet of 1,250 bytes takes.
    Time crossing(std::uint32_t from, std::uint32_t to) {
        const Time start = calendar.now();
        hosts[to].arrivals.clear();
        hosts[from].send(1, 1250, 0, to);
        calendar.run_until();
        return hosts[to].arrivals.at(0).time - start;
    }

    /// Sends one packet between each pair, and gives the number that arrive within a millisecond.
    std::size_t pairs_delivered() {
        std::size_t arrived = 0;
        for (link::test::EndPort& host : hosts) {
            host.arrivals.clear();
            for (std::uint32_t step = 1; step < hosts.size(); ++step) {
                host.send(1, 100, 0,
                          static_cast<std::uint32_t>((host.address + step) % hosts.size()));
            }
        }
        calendar.run_until(calendar.now() + Time::ms(1));
        for (const link::test::EndPort& host : hosts) {
            arrived += host.arrivals.size();
        }
        return arrived;
    }

    void run_for(Time duration) {
        calendar.schedule(calendar.now() + duration, calendar.event<&Bench::idle>(this));
        calendar.run_until();
    }

    void idle() {}

    Switch& switch_at(std::size_t node) const { return fabric->network().switch_at(node); }

    std::uint64_t sent(std::size_t node, std::uint32_t port) const {
        return switch_at(node).port(port).counters().port_xmit_packets;
    }

    Plan plan;
    Calendar calendar;
    wire::PacketPool pool;
    std::deque<link::test::EndPort> hosts;
    std::unique_ptr<Fabric> fabric;
};

}  // namespace hcasim::fabric::test
