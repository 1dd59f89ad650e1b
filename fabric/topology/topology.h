#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/profiler/account.h"
#include "models/base/units.h"

namespace hcasim::fabric {

constexpr std::uint32_t kMaxHosts = 1U << 20;
constexpr std::uint32_t kNone = ~0U;

/// The routes of a switch in a whole, regular tree, which follow from these numbers and need no
/// table. Its first ports lead down to a run of hosts, and the rest lead up.
struct TreeRule {
    std::uint32_t down_ports = 0;
    std::uint32_t up_ports = 0;
    std::uint32_t first_host = 0;
    std::uint32_t hosts_per_child = 1;
    /// The product of the tiers below's up_ports.
    std::uint32_t choices_below = 1;
    /// Parallel cables to each child, and to each parent.
    std::uint32_t bundle = 1;
    std::uint32_t up_bundle = 1;

    /// The first of the bundle that leads there.
    std::optional<std::uint32_t> bundle_down_to(std::uint32_t host) const {
        const std::uint32_t port = (host - first_host) / hosts_per_child * bundle;
        return host >= first_host && port < down_ports ? std::optional{port} : std::nullopt;
    }

    /// The cable that has the same place in its bundle as the one by which the host is sent up.
    std::uint32_t cable_to(std::uint32_t host) const {
        return bundle == 1 ? 0 : host / (choices_below / bundle) % bundle;
    }

    /// Each tier uses another digit of the destination, so that every host has a path down of its
    /// own (D-mod-k routing).
    std::uint32_t port_up_to(std::uint32_t host) const {
        const std::uint32_t choice = host / choices_below % up_ports;
        const std::uint32_t parents = up_ports / up_bundle;
        return down_ports + choice % parents * up_bundle + choice / parents;
    }
};

/// An adapter. A server with several has a host for each.
struct HostPlan {
    /// Empty if it has only its number.
    std::string name;
    /// Of its port.
    std::uint64_t guid = 0;
    /// In the file that it came from, or 0.
    std::uint16_t lid = 0;
    /// Further ports that its file cables to the network. An adapter has a single port here.
    std::uint32_t spare_ports = 0;
};

struct SwitchPlan {
    std::string name;
    std::uint32_t ports = 0;
    std::uint64_t guid = 0;
    std::optional<Time> latency;
    TreeRule rule;
    /// In a dragonfly.
    std::uint32_t group = 0;
};

struct CableEnd {
    enum class Kind : std::uint8_t {
        host,
        switch_port,
        /// What carries no traffic here: an adapter's second port, or an aggregation node.
        unused,
    };

    Kind kind = Kind::unused;
    std::uint32_t node = 0;
    /// From 0. Users, and InfiniBand, count from 1.
    std::uint32_t port = 0;

    static CableEnd host(std::uint32_t number) { return {Kind::host, number}; }
    static CableEnd at(std::uint32_t node, std::uint32_t port) {
        return {Kind::switch_port, node, port};
    }

    bool is_host() const { return kind == Kind::host; }
    bool is_switch() const { return kind == Kind::switch_port; }
    auto operator<=>(const CableEnd&) const = default;
};

struct Cable {
    CableEnd first;
    CableEnd second;
    /// What its file says of it.
    std::optional<Rate> rate;
    std::optional<Time> latency;
    float loss = 0;
    /// Physical lanes, or 0 if the file does not say.
    std::uint8_t width = 0;
    /// Of a torus or hypercube, from 1. All cables between a dragonfly's switches have 1.
    std::uint8_t dimension = 0;
    /// It closes a ring or joins two groups, so packets on it move to the upper half of the VLs.
    bool raises = false;

    bool is_used() const {
        return first.kind != CableEnd::Kind::unused && second.kind != CableEnd::Kind::unused;
    }

    CableEnd far_from(std::uint32_t node) const {
        return first.is_switch() && first.node == node ? second : first;
    }

    bool joins_switches() const { return first.is_switch() && second.is_switch(); }
};

enum class Shape : std::uint8_t {
    irregular,
    /// Each switch has its TreeRule.
    regular_tree,
    /// A torus or hypercube.
    grid,
    dragonfly,
};

/// The GPU servers that a file's NVSwitches form. Those are among its switches, and carry no
/// packets.
struct ScaleUpPlan {
    /// So many consecutive hosts form a server.
    std::uint32_t gpus = 1;
    /// Of a GPU's links to NVSwitches together.
    Rate rate = Rate::gbps(1);
    /// From one GPU to another.
    Time latency;
};

struct Topology {
    /// A generator's form, or the path of the file.
    std::string spec;
    std::string format = "generated";
    Shape shape = Shape::irregular;
    std::vector<HostPlan> hosts;
    std::vector<SwitchPlan> switches;
    std::vector<Cable> cables;
    std::optional<ScaleUpPlan> scale_up;
    /// Whether a host spreads its traffic over all its ports, as in ns-3. On InfiniBand each port
    /// has an address of its own, and a connection keeps to one.
    bool bonds_ports = false;
    /// What was assumed or left out.
    std::vector<std::string> notes;
    /// Of its file's records.
    Account account;

    std::uint32_t host_count() const { return static_cast<std::uint32_t>(hosts.size()); }
    std::uint32_t switch_count() const { return static_cast<std::uint32_t>(switches.size()); }

    /// Its name if it has one, and else such as "host3".
    std::string description_of(std::uint32_t host) const;
    /// Both, for messages.
    std::string host_name(std::uint32_t host) const;
    /// Such as "leaf0:5" or "host3".
    std::string name_of(CableEnd end) const;

    /// A host or a switch, by its name, its GUID, or as `host3` or `switch7`. Spaces and letter
    /// case do not matter. Throws InputError.
    CableEnd find_node(std::string_view name) const;
    /// The same, or one port of a switch, as `NAME:PORT`. Gives kNone as the port of a whole
    /// switch.
    CableEnd find(std::string_view name) const;

    /// Gives one to each node that has none.
    void assign_guids();
};

/// Throws InputError if they are more than hcasim takes.
void check_size(std::uint64_t hosts, std::uint64_t switches, std::uint64_t cables);

}  // namespace hcasim::fabric
