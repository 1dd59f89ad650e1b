#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <string>
#include <vector>

#include "models/base/time.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {
struct Job;
struct Method;
class Player;
}  // namespace hcasim::traces

namespace hcasim::bench {

/// How a job's time divides into computation and communication. Each figure is a sum over the
/// ranks, each counted until it finished.
struct Breakdown {
    double compute_ns = 0;
    /// Exposed communication: the time in which no stream was computing.
    double exposed_ns = 0;
    /// The part of `compute_ns` during which communication was under way too.
    double overlapped_ns = 0;
};

/// How a collective was carried out. Only NCCL has a protocol and channels.
struct MethodResult {
    void add_to(nlohmann::ordered_json& json) const;

    std::string algorithm;
    std::string protocol;
    std::uint32_t channels = 0;
};

MethodResult result_of(const traces::Method& method);

struct Percentiles {
    Time p50;
    Time p99;
    Time max;
};

/// The totals of a job's collectives of one kind, group and method.
struct CollectiveResult {
    std::string collective;
    std::string group;
    std::uint32_t ranks = 0;
    MethodResult method;
    std::uint64_t count = 0;
    double bytes = 0;
    double time_ns = 0;
    double bus_factor = 0;
    Percentiles percentiles;
};

/// The totals of a job's operations with one label. Each rank's part counts as one operation.
struct LabelResult {
    std::string label;
    std::uint64_t count = 0;
    /// What all ranks send in them.
    double bytes = 0;
    Percentiles percentiles;
    /// The mean over ranks.
    Time exposed;
};

/// One operation on the critical path.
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

/// How long one job took, and where its time went.
struct JobResult {
    std::string trace;
    /// The host of each rank.
    std::vector<std::uint32_t> hosts;
    Time time;
    Breakdown breakdown;
    std::vector<CollectiveResult> collectives;
    CriticalPath critical_path;
    /// What the traced run took by its own clock, if the trace says.
    std::optional<Time> measured;
    /// Empty if the job has only flows and computation.
    std::string library;
    std::vector<LabelResult> labels;
    std::optional<traces::Training> training;
};

/// Collects a job's result from its player. Ranks that did not finish count for `elapsed`, the
/// length of the run.
JobResult job_result(const traces::Job& job, const traces::Player& player, Time time_zero,
                     Time elapsed);

/// Adds the jobs to `json`, with the breakdown over all ranks, each job's collectives, and the
/// critical path of the last job to end.
void add_jobs(nlohmann::ordered_json& json, const std::vector<JobResult>& jobs);

}  // namespace hcasim::bench
