#pragma once

#include <optional>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::congestion {

/// DCQCN's settings, with the preset and the user's changes resolved.
struct DcqcnValues {
    Time cnp_interval;
    double initial_alpha;
    double gain;
    Time alpha_timer;
    Time decrease_interval;
    bool clamps_target;
    Time increase_timer;
    /// The bytes sent between rate increases, or 0 to leave them to the timer.
    Bytes byte_counter;
    std::uint32_t fast_recovery_steps;
    Rate additive_step;
    Rate hyper_step;
    Rate min_rate;
};

/// DCQCN's parameters: a preset, and the values that the user overrides in it.
struct DcqcnParameters {
    enum class Preset : std::uint8_t { automatic, paper, mlx5 };
    enum class Clamp : std::uint8_t { automatic, on, off };

    Preset preset = Preset::automatic;
    std::optional<Time> cnp_interval;
    std::optional<double> initial_alpha;
    std::optional<double> gain;
    std::optional<Time> alpha_timer;
    std::optional<Time> decrease_interval;
    Clamp clamp_target = Clamp::automatic;
    std::optional<Time> increase_timer;
    std::optional<Bytes> byte_counter;
    std::optional<std::uint32_t> fast_recovery_steps;
    std::optional<Rate> additive_step;
    std::optional<Rate> hyper_step;
    std::optional<Rate> min_rate;

    void declare(ParameterTable& table);
    DcqcnValues at(Rate line_rate) const;
};

}  // namespace hcasim::congestion
