#pragma once

#include "testbenches/workload.h"

namespace hcasim::bench {

/// Hosts that do nothing for a while, so that their adapters' firmware runs alone.
class BootWorkload final : public Workload {
public:
    std::uint32_t hosts() const override { return 2; }
    double expected_bytes() const override { return 0; }
    bool reliable() const override { return false; }

    void set_up(const Config& config, std::span<host::Driver* const> drivers) override {
        m_calendar = &drivers.front()->cpu().calendar();
        m_end = m_calendar->now() + config.firmware.boot_time;
        m_calendar->schedule(m_end, m_calendar->event<&BootWorkload::start>(this));
    }

    /// The whole boot counts as set-up, as it does in any other run.
    bool is_set_up() const override { return m_calendar->now() >= m_end; }
    void start() override {}
    bool finished() const override { return is_set_up(); }
    Time last_finish() const override { return {}; }
    Time busy_until() const override { return {}; }
    std::vector<std::string> waits() const override { return {}; }
    void report(Result& result, Time /*time_zero*/) const override { result.ranks = hosts(); }

private:
    Calendar* m_calendar = nullptr;
    Time m_end;
};

}  // namespace hcasim::bench
