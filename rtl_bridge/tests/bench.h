#pragma once

#include <gmock/gmock.h>

#include "rtl_bridge/harness/channel.h"

namespace hcasim::rtl::test {

enum class Mode : std::uint8_t { in_place, lockstep };

/// Blocks without an adapter around them. A test runs the calendar itself.
class Bench {
public:
    static constexpr Time kCycle = Time::ns(1);

    explicit Bench(Mode mode, double back_pressure = 0.3)
        : harness{calendar, {.lockstep = mode == Mode::lockstep, .back_pressure = back_pressure}} {
        harness.time_zero = Time{};
    }

    Site site(Stage stage, const std::string& suffix = "") {
        return {harness, 0, stage, std::string(name_of(stage)) + suffix, design_of(stage), kCycle};
    }

    /// Once every block is made.
    void elaborate() { sc_core::sc_start(sc_core::SC_ZERO_TIME); }

    void pass(Time duration) {
        calendar.schedule(calendar.now() + duration, m_nothing);
        calendar.run_until(calendar.now() + duration);
    }

    /// Checks what is still in the block, and lets a coverage build save its counts.
    static BlockTotals finish(Channel& channel) {
        channel.drain();
        channel.device().finish();
        return channel.totals();
    }

    Calendar calendar;
    Harness harness;

private:
    void do_nothing() {}

    Event m_nothing = calendar.event<&Bench::do_nothing>(this);
};

template <class Value>
Value one_of(Random& random, std::initializer_list<Value> values) {
    return values.begin()[random.below(static_cast<std::uint32_t>(values.size()))];
}

}  // namespace hcasim::rtl::test
