#include "testbenches/workloads/script/script_workload.h"

#include <fmt/format.h>

#include <algorithm>

#include "models/wire/aeth.h"

namespace hcasim::bench {
namespace {

/// The stall timeout allows for the retries of the run's QP policy. A script's may take longer.
Time extra_patience(const script::Script& script, const Config& config) {
    if (config.stall_timeout) {
        return {};
    }
    constexpr std::int64_t kMostRnrRetries = 6;
    Config tuned = config;
    Time longest = config.effective_stall_timeout();
    for (const script::Statement& statement : script.statements) {
        if (const auto* modify = std::get_if<script::Modify>(&statement.action)) {
            tuned.policy = modify->attributes.policy;
            const auto rnr_code = static_cast<std::uint8_t>(tuned.policy.min_rnr_timer);
            const Time rnr_delays = wire::Syndrome::rnr_nak(rnr_code).rnr_delay() * kMostRnrRetries;
            longest = std::max(longest, tuned.effective_stall_timeout() + rnr_delays);
        }
    }
    return longest - config.effective_stall_timeout();
}

}  // namespace

double ScriptWorkload::expected_bytes() const {
    double total = 0;
    for (const script::Statement& statement : m_script.statements) {
        const auto* post = std::get_if<script::Post>(&statement.action);
        if (post == nullptr || !post->send) {
            continue;
        }
        for (const script::Buffer& buffer : post->list) {
            total += static_cast<double>(buffer.length) * post->count;
        }
    }
    return total;
}

void ScriptWorkload::set_up(const Config& config, std::span<host::Driver* const> drivers) {
    m_extra_patience = extra_patience(m_script, config);
    m_runner = std::make_unique<script::Runner>(m_script, drivers);
    m_task = m_runner->open();
    m_task.start();
}

void ScriptWorkload::start() {
    m_task = m_runner->run();
    m_task.start();
}

Time ScriptWorkload::busy_until() const {
    return std::max(m_runner->asleep_until(), last_finish() + m_extra_patience);
}

void ScriptWorkload::report(Result& result, Time time_zero) const {
    result.ranks = hosts();
    result.messages = m_runner->software().messages();
    result.bytes = m_runner->software().bytes();
    result.payload.verified_bytes = m_runner->verified_bytes();
    for (script::Record& record : result.records.emplace(m_runner->journal().in_time_order())) {
        record.time = record.time - time_zero;
    }
    report_unexpected(result);
}

/// Also after a stall or a failed expectation, of which these are often the cause.
void ScriptWorkload::report_unexpected(Result& result) const {
    constexpr std::size_t kMostShown = 8;
    const std::vector<const script::Record*> errors = m_runner->journal().untaken_errors();
    const std::size_t shown = std::min(errors.size(), kMostShown);
    for (const script::Record* error : std::span(errors).first(shown)) {
        const std::string line = error->line ? fmt::format(":{}", *error->line) : "";
        result.problems.push_back(fmt::format("{}{}: {} had {}, which no expectation took",
                                              m_script.file, line, error->object,
                                              script::to_text(error->fields)));
    }
    if (shown < errors.size()) {
        result.problems.push_back(fmt::format("and {} more errors", errors.size() - shown));
    }
    if (!errors.empty() && result.status == RunStatus::ok) {
        result.status = RunStatus::failed;
    }
}

}  // namespace hcasim::bench
