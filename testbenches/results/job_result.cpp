#include "testbenches/results/job_result.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "traces/player/player.h"

namespace hcasim::bench {
namespace {

using Json = nlohmann::ordered_json;

CriticalPath critical_path_of(const traces::Graph& graph, const traces::Path& path,
                              Time time_zero) {
    CriticalPath result{path.compute, path.messages, path.collectives};
    for (const auto& [rank, index, start, duration] : path.longest) {
        if (duration > Time{}) {
            const traces::Operation& operation = graph.program_of(rank).operations()[index];
            result.longest.push_back({rank, graph.describe(rank, operation),
                                      graph.place_of(rank, operation), start - time_zero,
                                      duration});
        }
    }
    return result;
}

void add_breakdown(Json& json, const Breakdown& sums, std::size_t ranks) {
    const auto mean = [ranks](double sum_ns) {
        return std::round(sum_ns * 1000 / static_cast<double>(ranks)) / 1000;
    };
    json["compute_ns"] = mean(sums.compute_ns);
    json["exposed_communication_ns"] = mean(sums.exposed_ns);
    json["overlapped_communication_ns"] = mean(sums.overlapped_ns);
}

Json json_of_collective(std::size_t job, const CollectiveResult& result) {
    const auto count = static_cast<double>(result.count);
    const double algorithm_gbs = result.time_ns > 0 ? result.bytes / result.time_ns : 0;
    Json json{{"job", job},
              {"collective", result.collective},
              {"group", result.group},
              {"ranks", result.ranks}};
    result.method.add_to(json);
    json.update({{"count", result.count},
                 {"bytes", static_cast<std::uint64_t>(result.bytes / count)},
                 {"time_us", result.time_ns / count / 1000},
                 {"algbw_gbs", algorithm_gbs},
                 {"busbw_gbs", algorithm_gbs * result.bus_factor}});
    return json;
}

Json json_of_path(const CriticalPath& path) {
    Json longest = Json::array();
    for (const CriticalStep& step : path.longest) {
        longest.push_back({{"rank", step.rank},
                           {"operation", step.operation},
                           {"place", step.place},
                           {"start_ns", step.start.in_ns()},
                           {"time_ns", step.duration.in_ns()}});
    }
    return {{"compute_ns", path.compute.in_ns()},
            {"messages_ns", path.messages.in_ns()},
            {"collectives_ns", path.collectives.in_ns()},
            {"longest", longest}};
}

}  // namespace

void MethodResult::add_to(Json& json) const {
    json["algorithm"] = algorithm;
    if (!protocol.empty()) {
        json["protocol"] = protocol;
        json["channels"] = channels;
    }
}

MethodResult result_of(const traces::Method& method) {
    return {std::string(method.algorithm), std::string(method.protocol), method.channels};
}

JobResult job_result(const traces::Job& job, const traces::Player& player, Time time_zero,
                     Time elapsed) {
    JobResult result{job.graph.origin, job.whereabouts.hosts};
    result.library = job.library();
    if (job.graph.measured) {
        result.measured = job.graph.measured->time;
    }
    traces::Path path;
    std::vector<traces::RankSummary> ranks = player.summaries();
    // Sorted so that the sums round alike, however the ranks were partitioned.
    std::ranges::sort(ranks, {}, [](const traces::RankSummary& rank) {
        return std::pair(rank.path.last_rank, rank.last_finish);
    });
    for (const traces::RankSummary& rank : ranks) {
        const Time until =
            rank.finished ? std::max(rank.last_finish, time_zero) : time_zero + elapsed;
        const auto [compute, overlapped] = rank.activity.until(until);
        result.breakdown.compute_ns += compute.in_ns();
        result.breakdown.overlapped_ns += overlapped.in_ns();
        result.breakdown.exposed_ns += (until - time_zero - compute).in_ns();
        result.time = std::max(result.time, until - time_zero);
        path.join(rank.path);
    }
    result.critical_path = critical_path_of(job.graph, path, time_zero);
    for (const auto& [key, totals] : player.observer().collectives()) {
        const auto [number, collective, method] = key;
        const traces::Group& group = job.graph.groups[number];
        result.collectives.push_back({name_of(collective), group.name, group.size,
                                      result_of(method), totals.count, totals.bytes,
                                      totals.time.in_ns(),
                                      traces::bus_bandwidth_factor(collective, group.size)});
    }
    // However the file numbered its groups.
    std::ranges::stable_sort(result.collectives, {}, &CollectiveResult::group);
    return result;
}

void add_jobs(Json& json, const std::vector<JobResult>& jobs) {
    Breakdown all;
    std::size_t ranks = 0;
    Json list = Json::array();
    Json collectives = Json::array();
    for (const JobResult& job : jobs) {
        all.compute_ns += job.breakdown.compute_ns;
        all.exposed_ns += job.breakdown.exposed_ns;
        all.overlapped_ns += job.breakdown.overlapped_ns;
        ranks += job.hosts.size();
        for (const CollectiveResult& collective : job.collectives) {
            collectives.push_back(json_of_collective(list.size(), collective));
        }
        list.push_back(
            {{"trace", job.trace}, {"ranks", job.hosts.size()}, {"time_ns", job.time.in_ns()}});
        if (!job.library.empty()) {
            list.back()["library"] = job.library;
        }
        if (job.measured) {
            list.back()["measured_time_ns"] = job.measured->in_ns();
        }
        add_breakdown(list.back(), job.breakdown, job.hosts.size());
        // Packed ranks from host 0 go without saying.
        if (!std::ranges::is_sorted(job.hosts) || job.hosts.back() >= job.hosts.size()) {
            list.back()["hosts"] = job.hosts;
        }
    }
    if (jobs.size() == 1 && jobs.front().measured) {
        json["measured_time_ns"] = jobs.front().measured->in_ns();
    }
    if (!jobs.front().library.empty()) {
        json["library"] = jobs.front().library;
    }
    add_breakdown(json, all, ranks);
    json["collectives"] = collectives;
    json["critical_path"] =
        json_of_path(std::ranges::max_element(jobs, {}, &JobResult::time)->critical_path);
    json["jobs"] = list;
}

}  // namespace hcasim::bench
