#pragma once

#include "testbenches/cluster.h"

namespace hcasim::bench {

/// Reads every port, and the first two hosts' parts, at even steps of simulated time. It is called
/// between the kernel's quanta, so it adds no event and changes no result. When it has too many
/// readings it doubles its step.
class Sampler {
public:
    struct Port {
        const link::Port* port = nullptr;
        std::size_t island = 0;
        fabric::CableEnd end;
        std::uint64_t bytes_at_first = 0;
    };

    /// The cluster at the end of one step. Ports get floats, since there may be fifty thousand.
    struct Reading {
        /// For each port: the bytes sent so far, and the bytes queued. When readings are merged,
        /// `queued` keeps the larger.
        std::vector<float> sent;
        std::vector<float> queued;
        /// For each of parts(): its busy time so far.
        std::vector<Time> busy;
        /// For each of resources(): its use so far, in its unit times nanoseconds.
        std::vector<double> used;
        std::uint64_t delivered = 0;
    };

    /// Takes the first reading, so construct it at time zero.
    explicit Sampler(Cluster& cluster);

    bool is_due(Time now) const {
        return m_zero + m_step * static_cast<std::int64_t>(m_readings.size() + 1) <= now;
    }
    void catch_up(Time now);
    /// Takes the last reading. The last step may reach beyond the run's end.
    void finish(Time elapsed);

    Time step() const { return m_step; }
    /// Reading i is from the end of step i.
    const std::vector<Reading>& readings() const { return m_readings; }
    const std::vector<Port>& ports() const { return m_ports; }
    const std::vector<Probe>& parts() const { return m_parts; }
    const std::vector<Probe>& resources() const { return m_resources; }

    /// A port's label, such as "leaf0:5 to host3".
    std::string name_of(const Port& port) const;
    /// The mean rate at which a port sent during one step.
    double gbps_of(std::size_t port, std::size_t step) const;
    double busy_share_of(std::size_t part, std::size_t step) const;
    double mean_use_of(std::size_t resource, std::size_t step) const;
    double delivered_gbps(std::size_t step) const;

private:
    Reading read() const;
    void double_step();
    double nanoseconds_in(std::size_t step) const;

    Cluster& m_cluster;
    Time m_zero;
    Time m_step = Time::us(1);
    Time m_elapsed = Time::never();
    std::vector<Port> m_ports;
    std::vector<Probe> m_parts;
    std::vector<Probe> m_resources;
    std::vector<Reading> m_readings;
    Reading m_first;
};

}  // namespace hcasim::bench
