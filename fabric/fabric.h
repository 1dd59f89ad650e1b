#pragma once

#include "fabric/management/rerouter.h"
#include "fabric/network/network.h"

namespace hcasim::fabric {

/// A change that has happened, and what was done about it.
struct Incident {
    std::string text;
    Time at;
    /// A failure or a repair, which calls for new routes.
    bool alters_routes = false;
    /// The first that began after it, if that has finished.
    std::optional<Sweep> sweep;
};

struct FabricCounters {
    link::Counters link;
    SwitchCounters switches;
};

/// A network, with what manages it and what happens to it.
class Fabric : Pinned {
public:
    /// `hosts` are the end ports, by address. The plan must outlive this.
    Fabric(Calendar& calendar, wire::PacketPool& pool, const Plan& plan,
           std::span<link::Port* const> hosts);

    /// Schedules the plan's changes, whose times count from now. None is made once `is_over`.
    void start(std::function<bool()> is_over = {});

    Network& network() { return m_network; }
    const Network& network() const { return m_network; }
    /// Summed over every port, the hosts' included.
    FabricCounters counters() const;
    /// If the subnet manager did it, packet by packet. It starts when the calendar next runs.
    const std::optional<Sweep>& bring_up() const { return m_bring_up; }
    const std::vector<Incident>& incidents() const { return m_incidents; }
    /// Each change has been made, and routed around.
    bool has_settled() const;

private:
    void apply(std::size_t index);
    void stall(const Change& change) const;
    void set_cables(const std::vector<bool>& up);
    void on_sweep(const Sweep& sweep);

    const Plan& m_plan;
    Network m_network;
    Damage m_damage;
    std::vector<bool> m_up;
    std::unique_ptr<Rerouter> m_rerouter;
    std::function<bool()> m_is_over;
    std::optional<Sweep> m_bring_up;
    std::vector<Incident> m_incidents;
};

}  // namespace hcasim::fabric
