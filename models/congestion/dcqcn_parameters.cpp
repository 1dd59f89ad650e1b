#include "models/congestion/dcqcn_parameters.h"

#include "models/base/parameters.h"
#include "models/congestion/algorithms.h"

namespace hcasim::congestion {
namespace {

/// Zhu et al., SIGCOMM 2015. It gives no hyper step and no least rate, which are assumed.
constexpr DcqcnValues kPaper{.cnp_interval = Time::us(50),
                             .initial_alpha = 1,
                             .gain = 1.0 / 256,
                             .alpha_timer = Time::us(55),
                             .decrease_interval = {},
                             .clamps_target = true,
                             .increase_timer = Time::us(55),
                             .byte_counter = Bytes{10'000'000},
                             .fast_recovery_steps = 5,
                             .additive_step = Rate::mbps(40),
                             .hyper_step = Rate::mbps(400),
                             .min_rate = Rate::mbps(100)};

/// Settings that have been seen in mlx5 firmware. The least rate is assumed here too.
constexpr DcqcnValues kMlx5{.cnp_interval = Time::us(4),
                            .initial_alpha = 1,
                            .gain = 5.0 / 1024,
                            .alpha_timer = Time::us(1),
                            .decrease_interval = Time::us(4),
                            .clamps_target = false,
                            .increase_timer = Time::us(300),
                            .byte_counter = Bytes{32767 * 64},
                            .fast_recovery_steps = 1,
                            .additive_step = Rate::mbps(5),
                            .hyper_step = Rate::mbps(50),
                            .min_rate = Rate::mbps(100)};

/// Fitted to incasts at 400G. A slower link stretches the times, so that the same number of packets
/// pass in each. A faster one cannot shorten them, because the round trip stays as it is.
DcqcnValues fitted_at(Rate line_rate) {
    const double stretch = std::max(1.0, bits_of(Rate::gbps(400)) / bits_of(line_rate));
    const auto stretched = [stretch](double microseconds) {
        return Time::ps(std::llround(microseconds * stretch * 1e6));
    };
    const auto share = [line_rate](std::uint64_t divisor) {
        return Rate{line_rate.bits_per_second() / divisor};
    };
    return {.cnp_interval = stretched(8),
            .initial_alpha = 1,
            .gain = 1.0 / 32,
            .alpha_timer = stretched(32),
            .decrease_interval = stretched(8),
            .clamps_target = false,
            .increase_timer = stretched(10),
            .byte_counter = Bytes{0},
            .fast_recovery_steps = 2,
            .additive_step = share(4000),
            .hyper_step = share(50),
            .min_rate = share(400)};
}

}  // namespace

void DcqcnParameters::declare(ParameterTable& table) {
    const Range<Time> gaps{Time{}, Time::ms(100)};
    const Range<Time> timers{Time::ns(100), Time::ms(100)};
    const Range<Rate> rates{Rate::mbps(1), Rate::gbps(9600)};
    table.add_choice("dcqcn.preset", preset, {"auto", "paper", "mlx5"},
                     "What the other dcqcn keys default to. auto scales with the link's rate");
    table.add("dcqcn.cnp_interval", cnp_interval, gaps, "The least time between a QP's CNPs");
    table.add("dcqcn.initial_alpha", initial_alpha, {0, 1},
              "Alpha at the first CNP after the line rate. A cut is by alpha / 2");
    table.add("dcqcn.gain", gain, {0, 1}, "The weight of each period in alpha: g");
    table.add("dcqcn.alpha_timer", alpha_timer, timers, "That period");
    table.add("dcqcn.decrease_interval", decrease_interval, gaps, "The least time between cuts");
    table.add_choice("dcqcn.clamp_target", clamp_target, {"auto", "on", "off"},
                     "Every cut makes the rate before it the target. Off spares the target unless "
                     "the timer has raised the rate since the last cut");
    table.add("dcqcn.increase_timer", increase_timer, timers, "The rate rises after this time");
    table.add("dcqcn.byte_counter", byte_counter, {Bytes{0}, Bytes::gib(1)},
              "And after so many bytes. 0 leaves it to the timer");
    table.add("dcqcn.fast_recovery_steps", fast_recovery_steps, {0, 1000},
              "Rises that only go half way to the target: F");
    table.add("dcqcn.additive_step", additive_step, rates, "What later ones add to the target");
    table.add("dcqcn.hyper_step", hyper_step, rates,
              "What they add once both the timer and the bytes are past F");
    table.add("dcqcn.min_rate", min_rate, rates, "No cut goes below this");
}

DcqcnValues DcqcnParameters::at(Rate line_rate) const {
    const DcqcnValues published = preset == Preset::paper ? kPaper : kMlx5;
    const DcqcnValues usual = preset == Preset::automatic ? fitted_at(line_rate) : published;
    return {cnp_interval.value_or(usual.cnp_interval),
            initial_alpha.value_or(usual.initial_alpha),
            gain.value_or(usual.gain),
            alpha_timer.value_or(usual.alpha_timer),
            decrease_interval.value_or(usual.decrease_interval),
            clamp_target == Clamp::automatic ? usual.clamps_target : clamp_target == Clamp::on,
            increase_timer.value_or(usual.increase_timer),
            byte_counter.value_or(usual.byte_counter),
            fast_recovery_steps.value_or(usual.fast_recovery_steps),
            additive_step.value_or(usual.additive_step),
            hyper_step.value_or(usual.hyper_step),
            min_rate.value_or(usual.min_rate)};
}

}  // namespace hcasim::congestion
