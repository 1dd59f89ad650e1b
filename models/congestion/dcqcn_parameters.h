#pragma once

#include <optional>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::congestion {

struct DcqcnValues {
    Time cnp_interval;
    double initial_alpha;
    double gain;
    Time alpha_timer;
    Time decrease_interval;
    bool clamps_target;
    Time increase_timer;
    /// 0 is none.
    Bytes byte_counter;
    std::uint32_t fast_recovery_steps;
    Rate additive_step;
    Rate hyper_step;
    Rate min_rate;
};

/// A preset, and what the user changes of it.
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
