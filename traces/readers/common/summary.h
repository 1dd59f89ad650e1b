#pragma once

#include <optional>
#include <string>
#include <vector>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// Counts with their JSON keys.
using Details = std::vector<std::pair<std::string, std::uint64_t>>;

/// What a trace holds, as the file states it, before collectives are expanded.
struct Summary {
    std::string format;
    /// The number of ranks, or 0 if the file does not say.
    std::uint32_t ranks = 0;
    std::uint64_t collectives = 0;
    std::uint64_t collective_bytes = 0;
    std::uint64_t sends = 0;
    std::uint64_t send_bytes = 0;
    /// Counts that only this format has.
    Details details;
    std::vector<std::string> notes;
    Account account;
    std::optional<Measurement> measured;
};

}  // namespace hcasim::traces
