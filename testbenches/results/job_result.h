#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <vector>

#include "models/base/time.h"

namespace hcasim::traces {
struct Job;
class Player;
}  // namespace hcasim::traces

namespace hcasim::bench {

/// Summed over ranks, each until it had finished.
struct Breakdown {
    double compute_ns = 0;
    /// The rest: no stream was computing.
    double exposed_ns = 0;
    /// The part of the computation with communication beside it.
    double overlapped_ns = 0;
};

/// Those of one kind, group and algorithm.
struct CollectiveResult {
    std::string collective;
    std::string group;
    std::uint32_t ranks = 0;
    std::string algorithm;
    std::uint64_t count = 0;
    double bytes = 0;
    double time_ns = 0;
    double bus_factor = 0;
};

struct CriticalStep {
    std::uint32_t rank = 0;
    std::string operation;
    std::string place;
    Time start;
    Time duration;
};

/// The chain of operations that the job's end waited for.
struct CriticalPath {
    Time compute;
    Time messages;
    Time collectives;
    std::vector<CriticalStep> longest;
};

/// A job's time, in the terms of whoever runs it.
struct JobResult {
    std::string trace;
    /// By rank.
    std::vector<std::uint32_t> hosts;
    Time time;
    Breakdown breakdown;
    std::vector<CollectiveResult> collectives;
    CriticalPath critical_path;
    /// What the traced run took by its own clock, if the trace says.
    std::optional<Time> measured;
};

/// `elapsed` is how long the run lasted, for ranks that did not finish.
JobResult job_result(const traces::Job& job, const traces::Player& player, Time time_zero,
                     Time elapsed);

/// The breakdown over all ranks, each job's collectives, and the critical path of the last to end.
void add_jobs(nlohmann::ordered_json& json, const std::vector<JobResult>& jobs);

}  // namespace hcasim::bench
