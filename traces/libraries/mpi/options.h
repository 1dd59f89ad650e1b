#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::traces {

enum class Algorithm : std::uint8_t {
    automatic,
    ring,
    tree,
    halving_doubling,
    direct,
    hierarchical,
};

/// The algorithms' names, in the order of the enumerators.
const std::vector<std::string>& algorithm_names();

/// How collectives are turned into messages: the `collective.*` settings.
struct CollectiveOptions {
    Algorithm algorithm = Algorithm::automatic;
    std::optional<std::uint32_t> channels;
    std::optional<Bytes> chunk;
    Bytes slice = Bytes::kib(512);
    Time launch;
    std::optional<Rate> reduction_rate;
    bool prefers_hierarchy = false;
    /// The time for one hop that `automatic` assumes when it chooses: about what a short message
    /// takes through one switch, with its software.
    Time hop_estimate = Time::us(2);

    void declare(ParameterTable& table);
};

}  // namespace hcasim::traces
