#pragma once

#include "fabric/failures/changes.h"
#include "fabric/plan/devices.h"
#include "fabric/plan/headroom_table.h"
#include "fabric/plan/parameters.h"
#include "fabric/routing/routes.h"
#include "models/base/pinned.h"
#include "models/congestion/parameters.h"
#include "models/link/parameters.h"

namespace hcasim::fabric {

/// What a cable does to a packet.
struct CablePlan {
    Rate rate{0};
    Time latency;
    /// Before correction.
    double bit_error_rate = 0;
    /// The code that corrects it.
    link::Fec fec = link::Fec::none;
    /// A medium's own, after correction.
    double residual_error_rate = 0;
    /// If only the latency is given, as if it were all fibre.
    double metres = 0;
    std::array<Medium, 2> media{};
};

/// All that follows from a fabric's configuration, before anything is simulated.
class Plan : Pinned {
public:
    /// The parameters must name a topology. Throws InputError.
    Plan(const Parameters& fabric_parameters, const link::Parameters& link_parameters,
         const congestion::Parameters& congestion_parameters = {}, HostDevices hosts = {});

    bool is_ethernet() const { return link.framing.is_ethernet(); }
    /// Whether routes must be made again during the run.
    bool is_dynamic() const;
    /// Whether the subnet manager is simulated, and not only its result.
    bool is_managed() const { return !is_ethernet() && (is_dynamic() || parameters.sm.bring_up); }

    /// Made when they are first asked for. A regular tree that stays whole needs none to run.
    const Routes& routes() const;
    bool needs_tables() const;
    /// For the cables that are `working`.
    Routes reroute(const std::vector<bool>& working) const;

    /// Before any event.
    Rate rate_of(const Cable& cable) const;
    /// As it is once the `applied` first changes have been made.
    CablePlan cable_plan(std::uint32_t cable, std::size_t applied) const;
    link::PortTables tables_of_host(std::uint32_t host) const;

    const SwitchSettings& settings_of(std::uint32_t node) const {
        return m_devices.at(CableEnd::at(node, 0)).settings;
    }
    const link::Parameters& link_of(CableEnd end) const { return m_devices.at(end).settings.link; }
    bool has_own_value(CableEnd end, const std::string& key) const {
        return m_devices.at(end).own_keys.contains(key);
    }
    Time latency_of(std::uint32_t node) const;
    /// By port: the cable that is in use there, or kNone.
    const std::vector<std::uint32_t>& cables_of(std::uint32_t node) const { return m_cables[node]; }
    /// kNone if it has none.
    std::uint32_t cable_of_host(std::uint32_t host) const { return m_host_cables[host]; }
    CableEnd peer_of_host(std::uint32_t host) const;
    /// How many priorities the workload's RDMA can make this port of a switch pause.
    std::uint32_t paused_priorities(std::uint32_t node, std::uint32_t port) const;
    /// Read when it is first asked for.
    const HeadroomTable& headroom_table(const std::string& path) const;

    /// Throws InputError unless the first so many hosts exist.
    void check_hosts(std::uint32_t hosts) const;
    /// That cables join each pair, and neither has a second port that it would use. Throws
    /// InputError.
    void check_pairs(std::span<const std::pair<std::uint32_t, std::uint32_t>> pairs) const;
    /// Whether that can refuse any pair of the first so many hosts.
    bool limits_pairs(std::uint32_t hosts) const;
    bool confines_to_leaves() const;
    /// A sentence, if that keeps these two hosts apart.
    std::optional<std::string> why_unreachable(std::uint32_t source,
                                               std::uint32_t destination) const;

    const Parameters parameters;
    const link::Parameters link;
    const congestion::Parameters congestion;
    const Topology topology;
    const std::vector<Change> changes;
    /// So many of them have no time, and are made from the start.
    const std::size_t initial_changes;
    /// By cable, after those.
    const std::vector<bool> up;

private:
    void add_medium(const Cable& cable, bool adds_latency, CablePlan& plan) const;
    Graph eventual_graph() const;
    bool misses_ports_of(std::uint32_t host) const;
    void check_lids() const;
    void check_manager() const;

    /// Of VLs, while the topology is whole.
    std::uint8_t m_layers;
    Devices m_devices;
    std::vector<std::vector<std::uint32_t>> m_cables;
    std::vector<std::uint32_t> m_host_cables;
    mutable std::map<std::string, HeadroomTable> m_headroom_tables;
    RouteOptions m_route_options;
    std::string m_tables_path;
    /// By host. Empty if there are no partitions.
    std::vector<std::vector<std::uint16_t>> m_pkeys;
    mutable std::optional<Routes> m_routes;
};

}  // namespace hcasim::fabric
