#pragma once

#include <cstdint>
#include <optional>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::traces {

/// What a trace may leave unsaid.
struct TraceOptions {
    std::optional<std::uint32_t> ranks;
    std::optional<std::uint32_t> model_parallel;
    std::optional<std::uint32_t> iterations;
    Time start_unit = Time::ps(1);

    void declare(ParameterTable& table);
};

enum class Transport : std::uint8_t { rc, tcp };

/// The messaging library that the player stands in for.
struct PlayerOptions {
    Transport transport = Transport::rc;
    Bytes eager_limit = Bytes::kib(8);
    Bytes slice = Bytes::kib(512);
    std::uint32_t send_depth = 64;
    std::uint32_t receive_depth = 512;
    std::optional<Time> trigger_delay;

    void declare(ParameterTable& table);
};

}  // namespace hcasim::traces
