#include "testbenches/results/job_result.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <numeric>

#include "testbenches/results/training_result.h"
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

Percentiles percentiles_of(std::vector<Time> times) {
    std::ranges::sort(times);
    const auto at = [&times](std::size_t percent) {
        return times[(times.size() * percent + 99) / 100 - 1];
    };
    return {at(50), at(99), times.back()};
}

std::vector<LabelResult> labels_of(const traces::Graph& graph, const traces::Player& player) {
    std::vector<LabelResult> labels;
    const std::vector<Time> exposed = player.exposed();
    for (std::size_t index = 0; index < graph.labels.size(); ++index) {
        const Histogram& times = player.tally().labelled[index];
        labels.push_back({graph.labels[index],
                          times.count(),
                          0,
                          {times.percentile(0.5), times.percentile(0.99), times.max()},
                          exposed[index]});
    }
    std::vector<double> ranks(graph.programs.size());
    for (std::uint32_t rank = 0; rank < graph.ranks; ++rank) {
        ++ranks[graph.program_number(rank)];
    }
    for (std::size_t number = 0; number < ranks.size() && !labels.empty(); ++number) {
        for (const traces::Operation& operation : graph.programs[number].operations()) {
            if (operation.label != 0) {
                labels[operation.label - 1].bytes += ranks[number] * sent_in(graph, operation);
            }
        }
    }
    return labels;
}

Json json_of_label(std::size_t job, const LabelResult& result) {
    return {{"job", job},
            {"label", result.label},
            {"count", result.count},
            {"bytes", std::llround(result.bytes)},
            {"p50_us", result.percentiles.p50.in_ns() / 1000},
            {"p99_us", result.percentiles.p99.in_ns() / 1000},
            {"max_us", result.percentiles.max.in_ns() / 1000},
            {"exposed_ns", result.exposed.in_ns()}};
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
                 {"p50_us", result.percentiles.p50.in_ns() / 1000},
                 {"p99_us", result.percentiles.p99.in_ns() / 1000},
                 {"max_us", result.percentiles.max.in_ns() / 1000},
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
    result.labels = labels_of(job.graph, player);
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
    if (std::ranges::all_of(ranks, &traces::RankSummary::finished)) {
        result.training = job.graph.training;
    }
    result.critical_path = critical_path_of(job.graph, path, time_zero);
    for (const auto& [key, totals] : player.observer().collectives()) {
        const auto [number, collective, method] = key;
        const traces::Group& group = job.graph.groups[number];
        result.collectives.push_back(
            {name_of(collective), group.name, group.size, result_of(method), totals.times.size(),
             totals.bytes,
             std::accumulate(totals.times.begin(), totals.times.end(), Time{}).in_ns(),
             traces::bus_bandwidth_factor(collective, group.size), percentiles_of(totals.times)});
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
    Json labels = Json::array();
    for (const JobResult& job : jobs) {
        all.compute_ns += job.breakdown.compute_ns;
        all.exposed_ns += job.breakdown.exposed_ns;
        all.overlapped_ns += job.breakdown.overlapped_ns;
        ranks += job.hosts.size();
        for (const CollectiveResult& collective : job.collectives) {
            collectives.push_back(json_of_collective(list.size(), collective));
        }
        for (const LabelResult& label : job.labels) {
            labels.push_back(json_of_label(list.size(), label));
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
    if (jobs.front().training) {
        json["training"] = training_json(jobs.front());
    }
    json["collectives"] = collectives;
    if (!labels.empty()) {
        json["labels"] = labels;
    }
    json["critical_path"] =
        json_of_path(std::ranges::max_element(jobs, {}, &JobResult::time)->critical_path);
    json["jobs"] = list;
}

}  // namespace hcasim::bench
