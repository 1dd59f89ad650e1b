#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/account.h"
#include "models/base/units.h"

namespace hcasim::fabric {

constexpr std::uint32_t kMaxHosts = 1U << 20;
constexpr std::uint32_t kNone = ~0U;

/// The routes of a switch in a regular tree without failures, which follow from these numbers and
/// need no table. Its first ports lead down to a range of hosts, and the rest lead up.
struct TreeRule {
    std::uint32_t down_ports = 0;
    std::uint32_t up_ports = 0;
    std::uint32_t first_host = 0;
    std::uint32_t hosts_per_child = 1;
    /// The product of `up_ports` over the tiers below this switch.
    std::uint32_t choices_below = 1;
    /// Parallel cables to each child, and to each parent.
    std::uint32_t bundle = 1;
    std::uint32_t up_bundle = 1;

    /// The first port of the bundle that leads down to `host`. Empty if the host is not below.
    std::optional<std::uint32_t> bundle_down_to(std::uint32_t host) const {
        const std::uint32_t port = (host - first_host) / hosts_per_child * bundle;
        return host >= first_host && port < down_ports ? std::optional{port} : std::nullopt;
    }

    /// Which cable of a bundle carries packets down to `host`: the one that the child would choose
    /// to send them up.
    std::uint32_t cable_to(std::uint32_t host) const {
        return bundle == 1 ? 0 : host / (choices_below / bundle) % bundle;
    }

    /// The uplink towards `host`. Each tier uses another digit of the destination, so that every
    /// host has a path down of its own (D-mod-k routing).
    std::uint32_t port_up_to(std::uint32_t host) const {
        const std::uint32_t choice = host / choices_below % up_ports;
        const std::uint32_t parents = up_ports / up_bundle;
        return down_ports + choice % parents * up_bundle + choice / parents;
    }
};

/// A host of the topology, which is one port of an adapter. A server with several adapters has a
/// host for each.
struct HostPlan {
    /// Empty if the host is known only by its number.
    std::string name;
    /// The GUID of the adapter's port.
    std::uint64_t guid = 0;
    /// The LID that the topology's file gave the host, or 0.
    std::uint16_t lid = 0;
};

/// One of an adapter's ports. The adapter has the number of the host that is its first port.
struct AdapterPort {
    /// From 0.
    std::uint32_t index = 0;
    std::uint32_t adapter = 0;

    auto operator<=>(const AdapterPort&) const = default;
};

/// A port beyond an adapter's first, which a file cables to the network.
struct SparePort {
    AdapterPort place;
    std::uint32_t cable = 0;
    bool is_first_end = false;
    std::uint64_t guid = 0;
    std::uint16_t lid = 0;
};

struct SwitchPlan {
    std::string name;
    std::uint32_t ports = 0;
    std::uint64_t guid = 0;
    std::optional<Time> latency;
    TreeRule rule;
    /// The switch's group, in a dragonfly.
    std::uint32_t group = 0;
    /// If it is a part of an adapter, the host whose cable it has.
    std::uint32_t host = kNone;

    bool is_inner() const { return host != kNone; }
};

/// One end of a cable: a host, or a port of a switch.
struct CableEnd {
    enum class Kind : std::uint8_t {
        host,
        switch_port,
        /// An end that carries no traffic: a port beyond `nic.ports`, or an aggregation node.
        unused,
    };

    Kind kind = Kind::unused;
    std::uint32_t node = 0;
    /// The port's index, from 0. Users, and InfiniBand, count from 1.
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
    // The rate, latency and loss are those that the topology's file gives, if it does.
    std::optional<Rate> rate;
    std::optional<Time> latency;
    float loss = 0;
    /// Physical lanes, or 0 if the file does not say.
    std::uint8_t width = 0;
    /// The cable's dimension in a torus or hypercube, from 1. It is 1 between a dragonfly's
    /// switches, and 0 elsewhere.
    std::uint8_t dimension = 0;
    /// Whether packets move up a layer of VLs on this cable, to avoid deadlock. It closes a torus's
    /// ring (a dateline) or joins two groups of a dragonfly.
    bool raises = false;
    /// Whether it joins two parts of an adapter.
    bool is_inner = false;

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

/// The GPU servers that a file's NVSwitches form. The NVSwitches stay among the topology's
/// switches, but carry no packets.
struct ScaleUpPlan {
    /// The GPUs in a server, which are consecutive hosts.
    std::uint32_t gpus = 1;
    /// The total rate of one GPU's links to NVSwitches.
    Rate rate = Rate::gbps(1);
    /// The latency from one GPU to another.
    Time latency;
    /// How many of the topology's cables lead to NVSwitches.
    std::size_t links = 0;
};

struct Topology {
    /// A generator's form, or the path of the file.
    std::string spec;
    std::string format = "generated";
    Shape shape = Shape::irregular;
    /// The adapters' first ports, and then their `further_ports`.
    std::vector<HostPlan> hosts;
    std::vector<SwitchPlan> switches;
    std::vector<Cable> cables;
    std::optional<ScaleUpPlan> scale_up;
    /// Whether the file's hosts use all their ports, as in ns-3.
    bool bonds_ports = false;
    // Both are sorted by AdapterPort.
    std::vector<SparePort> spare_ports;
    std::vector<AdapterPort> further_ports;
    /// Notes for the user on what was assumed or left out in reading the file.
    std::vector<std::string> notes;
    /// Which of the file's records were used, and which left out.
    Account account;

    std::uint32_t host_count() const { return static_cast<std::uint32_t>(hosts.size()); }
    std::uint32_t switch_count() const { return static_cast<std::uint32_t>(switches.size()); }
    std::uint32_t adapter_count() const {
        return static_cast<std::uint32_t>(hosts.size() - further_ports.size());
    }

    std::uint32_t adapter_of(std::uint32_t host) const { return place_of(host).adapter; }
    /// Which of its adapter's ports the host is, from 0.
    std::uint32_t index_of(std::uint32_t host) const { return place_of(host).index; }
    /// The hosts that are the adapter's ports, in their order.
    std::vector<std::uint32_t> ports_of(std::uint32_t adapter) const;

    /// The end as users know it: an inner switch stands for its host.
    CableEnd owner_of(CableEnd end) const {
        const bool is_inner = end.is_switch() && switches[end.node].is_inner();
        return is_inner ? CableEnd::host(switches[end.node].host) : end;
    }

    /// The host's name if it has one, and else its number, as in "host3".
    std::string description_of(std::uint32_t host) const;
    /// The host's number and any name, for messages, as in "host3 (node17)" or "host3:2".
    std::string host_name(std::uint32_t host) const;
    /// The name of a host or a switch's port, such as "host3" or "leaf0:5".
    std::string name_of(CableEnd end) const;

    /// Finds a host or a switch by its name, by its GUID, or as `host3` or `switch7`. Spaces and
    /// letter case do not matter. Throws InputError.
    CableEnd find_node(std::string_view name) const;
    /// Like find_node(), but also takes one port, as `NAME:PORT`. A whole switch's port is kNone.
    CableEnd find(std::string_view name) const;
    /// Like find(), but a host's name without a port stands for all of its adapter's.
    std::vector<CableEnd> find_all(std::string_view name) const;

    /// Gives a GUID to each node that has none.
    void assign_guids();

private:
    AdapterPort place_of(std::uint32_t host) const {
        const std::size_t further = std::size_t{host} - adapter_count();
        return further < further_ports.size() ? further_ports[further] : AdapterPort{0, host};
    }
};

/// Throws InputError if a topology of this size exceeds hcasim's limits.
void check_size(std::uint64_t hosts, std::uint64_t switches, std::uint64_t cables);

}  // namespace hcasim::fabric
