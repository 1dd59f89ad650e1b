#pragma once

#include "traces/libraries/nccl/planner.h"
#include "traces/player/fast/ledger.h"
#include "traces/player/nccl/ports.h"
#include "traces/player/network/settings.h"

namespace hcasim::traces::nccl {

constexpr std::uint32_t kClearToSendBytes = 64;

/// How a slice goes between nodes as work requests.
class WireRules {
public:
    WireRules(const System& system, const PlayerSettings& settings);

    std::uint32_t qps() const { return m_variables.qps; }
    /// How many QPs carry a part of each slice. Without splitting, slices take the QPs in turn.
    std::uint32_t parts() const { return m_variables.splits_data != 0 ? qps() : 1; }
    std::uint32_t qp_of(std::uint64_t slice, std::uint32_t part) const {
        return static_cast<std::uint32_t>((slice * parts() + part) % qps());
    }
    /// The offset and length of a part.
    std::pair<std::uint32_t, std::uint32_t> part_of(std::uint64_t bytes, std::uint32_t part) const;
    /// Whether the immediate data follows in an empty WRITE, so that the data may take any path.
    bool parts_immediate(std::uint64_t bytes) const {
        return m_routes_adaptively && bytes > m_variables.adaptive_threshold;
    }
    bool flushes(Protocol protocol, std::uint64_t bytes) const {
        return m_flushes && protocol == Protocol::simple && bytes > 0;
    }

    /// What one slice adds to a run's totals at one port of a routine.
    Traffic traffic_of(const Route& route, const Slice& slice, bool is_outward) const;
    /// The traffic of a whole operation, over all its members.
    Traffic traffic_of(const Planner& planner, const Plan& plan) const;

private:
    Traffic traffic_of_loop(const Routine& routine, std::uint64_t loop, std::span<const Route> ins,
                            std::span<const Route> outs) const;

    const Variables& m_variables;
    std::uint32_t m_mtu;
    bool m_routes_adaptively;
    bool m_flushes;
};

}  // namespace hcasim::traces::nccl
