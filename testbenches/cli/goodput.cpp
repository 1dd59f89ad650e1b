#include "testbenches/cli/goodput.h"

namespace hcasim::cli {

std::optional<bench::Config> without_recurring_events(const bench::Config& config) {
    bench::Config calm = config;
    const bool has_some =
        std::erase_if(calm.fabric.events, std::mem_fn(&fabric::EventRule::recurs)) > 0;
    return has_some ? std::optional(calm) : std::nullopt;
}

void add_goodput(Json& run, const Json& calm, const bench::Config& config) {
    const fabric::Plan plan = config.plan();
    std::uint64_t failures = 0;
    for (const fabric::Change& change :
         std::span(plan.changes).subspan(plan.initial_changes, run["fabric"]["events"].size())) {
        failures += change.recurrence > 0 && !change.undoes ? 1 : 0;
        if (change.recurrence == fabric::EventRule::kMostRecurrences && !change.rule.count) {
            run["status"] = "failed";
            run["problems"].push_back(
                fmt::format("the run outlasts the {} times that an event can recur",
                            with_commas(change.recurrence)));
        }
    }
    if (run["status"] != "ok" || calm["status"] != "ok" || run["sim_time_ns"] == 0) {
        return;
    }
    const double with = run["sim_time_ns"];
    const double without = calm["sim_time_ns"];
    run["goodput"] = {
        {"share", without / with}, {"failures", failures}, {"time_without_failures_ns", without}};
    if (failures > 0) {
        run["goodput"]["lost_ns_per_failure"] = (with - without) / static_cast<double>(failures);
    } else {
        run["notes"].push_back(
            "the run ended before its first failure: give a shorter mtbf, or more --iters");
    }
}

}  // namespace hcasim::cli
