#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fabric/checks/check.h"
#include "host_if/driver/verbs.h"
#include "host_if/exec/common/options.h"
#include "host_if/tcp/parameters.h"
#include "models/hca/parameters.h"
#include "rtl_bridge/parameters.h"
#include "testbenches/config/background_options.h"
#include "testbenches/config/firmware_options.h"
#include "testbenches/config/host_overrides.h"
#include "testbenches/config/islands.h"
#include "testbenches/config/perf_options.h"
#include "traces/options/options.h"
#include "traces/options/servers.h"

namespace hcasim::bench {

/// Of config files and profiles.
constexpr std::uint64_t kConfigFormatVersion = 1;

/// Packets overtake each other, by as much as the queues of two paths differ.
constexpr std::uint32_t kToleranceOfManyPaths = 512;

/// Every setting of a run.
struct Config {
    /// A run uses the first. The command line makes a run of each.
    std::vector<wire::Network> nets{wire::Network::infiniband};
    std::uint64_t seed = 1;
    std::optional<Time> stall_timeout;
    bool explain = false;
    bool fast = false;
    std::string profile = "cx7";

    hca::Parameters hca;
    host::Parameters host;
    HostOverrides overrides;
    pcie::SwitchParameters pcie_switch;
    host::QpPolicy policy;
    host::tcp::Parameters tcp;
    BackgroundOptions background;
    fabric::Parameters fabric;
    IslandOptions islands;
    /// In a mixed cluster's run, this configuration is InfiniBand's, and here is the other.
    std::vector<Config> roce_island;
    rtl::Parameters rtl;
    FirmwareOptions firmware;
    host::programs::Options exec;

    std::string capture_port = "host0";
    Bytes snap_length = Bytes::kib(8);
    bool check_protocol = false;

    bool payload = false;
    bool gpu_buffers = false;
    std::optional<Bytes> size;
    bool all_sizes = false;
    traces::TraceOptions trace;
    traces::PlayerOptions player;
    traces::JobOptions jobs;
    traces::ServerOptions server;
    PerfOptions perf;
    double load = 0.5;
    std::uint32_t flows = 100;
    /// A path, which may be empty.
    std::string size_distribution;

    /// Those that the user gave, which no fabric's defaults replace.
    std::set<std::string> chosen_keys;
    std::set<std::string> keys_changed_by_flags;
    /// By the user, or by a saved run on InfiniBand.
    bool is_routing_given = false;

    void declare(ParameterTable& table);
    /// What that fabric ships with, wherever the user has chosen nothing else.
    void take_defaults_of(wire::Network net);

    /// This configuration for a run on one fabric, with the seed handed to each part that draws
    /// numbers. Throws InputError if its values do not work together.
    Config for_run(wire::Network net) const;

    /// All that its QPs ask for, apart from those of a script.
    std::set<link::Marking> markings() const;
    /// Itself, and in a mixed cluster the other.
    std::vector<const Config*> all_islands() const;
    /// The one that holds this host.
    const Config& island_of(std::uint32_t address) const;
    /// How many of the cluster's hosts are in this island.
    std::uint32_t own_hosts(std::uint32_t hosts) const {
        return std::min(hosts, fabric.island.hosts);
    }
    /// Those, and its gateways.
    std::uint32_t end_ports(std::uint32_t hosts) const {
        return own_hosts(hosts) + fabric.island.gateways;
    }
    std::string net_name() const;

    /// Fills in a topology for so many hosts if none is named, and what depends on that.
    void settle_topology(std::uint32_t hosts);
    /// Throws InputError.
    fabric::Plan plan() const;
    fabric::Usage usage(std::uint32_t hosts) const;
    Time effective_stall_timeout() const;
    Time trigger_delay() const { return player.trigger_delay.value_or(hca.link.cable_latency()); }
    /// Whether the workload does, in place of RDMA.
    bool uses_tcp() const {
        return player.transport == traces::Transport::tcp || perf.transport == HCA_RAW_PACKET;
    }
    void check_tcp() const;
    Config for_mixed_run() const;

private:
    template <class Value>
    void unless_chosen(const char* key, Value& field, std::type_identity_t<Value> value) {
        field = chosen_keys.contains(key) ? field : value;
    }

    bool asks_for_static_routes() const;
    void take_infiniband_defaults();
    void take_uet_defaults();
};

std::string to_string(wire::Network net);

}  // namespace hcasim::bench
