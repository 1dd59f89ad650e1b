#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "testbenches/workload.h"
#include "testbenches/workloads/script/runner.h"
#include "testbenches/workloads/script/statements.h"

namespace hcasim::bench {

/// A script of verbs calls. Only opening the drivers comes before time zero.
class ScriptWorkload : public Workload {
public:
    explicit ScriptWorkload(script::Script script) : m_script(std::move(script)) {}

    std::uint32_t hosts() const override { return m_script.hosts; }
    double expected_bytes() const override;
    /// False, because a script may break its connections on purpose.
    bool reliable() const override { return false; }

    void set_up(const Config& config, std::span<host::Driver* const> drivers) override;
    bool is_set_up() const override { return m_task.done(); }
    void start() override;

    bool finished() const override { return m_runner->finished(); }
    Time last_finish() const override { return m_runner->last_finish(); }
    Time busy_until() const override;
    std::vector<std::string> waits() const override { return {m_runner->waiting_for()}; }

    void report(Result& result, Time time_zero) const override;

private:
    void report_unexpected(Result& result) const;

    script::Script m_script;
    std::unique_ptr<script::Runner> m_runner;
    host::Task<> m_task;
    Time m_extra_patience;
};

}  // namespace hcasim::bench
