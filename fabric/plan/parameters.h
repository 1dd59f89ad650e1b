#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "fabric/failures/event_rule.h"
#include "fabric/plan/media.h"
#include "fabric/plan/qos.h"
#include "fabric/plan/switch_profiles.h"
#include "fabric/plan/switch_settings.h"
#include "fabric/routing/engines.h"

namespace hcasim::fabric {

/// How a switch chooses among equally good ports.
enum class Routing : std::uint8_t { fixed, adaptive, spray, flowlet };

enum class Layer2 : std::uint8_t { automatic, leaf, fabric };

struct ManagerParameters {
    std::uint32_t host = 0;
    bool bring_up = false;
    /// 0 is no limit.
    std::uint32_t max_wire_smps = 4;
    std::uint32_t most_lanes = 15;
    Time timeout = Time::ms(200);
    Time smp_time = Time::us(2);
    Time agent_time = Time::us(20);
    Time route_time = Time::ns(100);
};

/// Where a fabric is part of a cluster: which addresses are its own hosts'. Gateways follow those
/// hosts, and packets for any other address go to one of them.
struct Island {
    std::uint32_t host_towards(std::uint32_t source, std::uint32_t destination) const {
        const std::uint32_t host = destination - first_address;
        // The same both ways, so that a connection has one gateway.
        return host < hosts || gateways == 0 ? host : hosts + (source + destination) % gateways;
    }

    std::uint32_t first_address = 0;
    std::uint32_t hosts = kNone;
    std::uint32_t gateways = 0;
};

struct Parameters {
    /// Empty leaves the choice to the workload.
    std::string topology;
    /// Of a topology's file. Empty leaves that to its content.
    std::string format;
    /// A host whose file gives it several ports may run on the first alone.
    bool first_port_only = false;
    // Paths, which may be empty.
    std::string tables;
    std::string partitions;

    Routing routing = Routing::fixed;
    Bytes adaptive_step = Bytes::kib(32);
    Time flowlet_gap = Time::us(50);
    Layer2 layer2 = Layer2::automatic;
    Engine engine = Engine::automatic;
    /// Switches' names, with commas.
    std::string roots;
    std::optional<Rate> uplink_rate;

    std::vector<EventRule> events;
    Time detection_delay = Time::us(100);
    Time hop_delay = Time::us(100);

    /// An index into the switch profiles, of which the first is `auto`.
    std::size_t switch_profile = 0;
    std::optional<Time> switch_latency;
    std::optional<std::uint32_t> switch_radix;
    SwitchParameters switches;
    std::vector<SwitchRule> switch_rules;

    MediaParameters media;
    Island island;
    QosParameters qos;
    ManagerParameters sm;
    std::uint64_t seed = 1;

    void declare(ParameterTable& table);

    /// Of a switch whose file gives none.
    Time latency(bool ethernet) const;
    const SwitchProfile& buffer_profile() const;
    std::uint32_t radix() const;
};

}  // namespace hcasim::fabric
