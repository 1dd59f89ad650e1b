#include "testbenches/cli/output/job_report.h"

#include "testbenches/cli/output/json_text.h"
#include "testbenches/cli/output/table.h"

namespace hcasim::cli {
namespace {

std::string as_microseconds(const Json& value) {
    return as_time(value.get<double>() * 1000);
}

std::string jobs_table(const Json& jobs) {
    std::vector<Row> rows{{"Job", "Ranks", "Step time", "Compute", "Exposed", "Overlapped"}};
    for (const Json& job : jobs) {
        rows.push_back({fmt::format("{} {}", rows.size() - 1, as_text(job["trace"])),
                        as_count(job["ranks"]), as_time(job["time_ns"]), as_time(job["compute_ns"]),
                        as_time(job["exposed_communication_ns"]),
                        as_time(job["overlapped_communication_ns"])});
    }
    return jobs.size() < 2 ? "" : format_table(rows, true) + "\n";
}

/// Such as "ring, LL128, 16 channels".
std::string method_text(const Json& row) {
    if (!row.contains("protocol")) {
        return as_text(row["algorithm"]);
    }
    return fmt::format("{}, {}, {} channel{}", as_text(row["algorithm"]), as_text(row["protocol"]),
                       as_count(row["channels"]), row["channels"] == 1 ? "" : "s");
}

std::string collectives_table(const Json& collectives, bool names_jobs) {
    constexpr std::size_t kMostShown = 24;
    std::vector<Row> rows{{"Collective", "Group", "Ranks", "Algorithm", "Count", "Mean size",
                           "Mean time", "p99", "busbw (GB/s)"}};
    for (std::size_t index = 0; index < std::min(collectives.size(), kMostShown); ++index) {
        const Json& row = collectives[index];
        rows.push_back({(names_jobs ? row["job"].dump() + " " : "") + as_text(row["collective"]),
                        as_text(row["group"]), as_count(row["ranks"]), method_text(row),
                        as_count(row["count"]), readable(Bytes{row["bytes"].get<std::uint64_t>()}),
                        as_microseconds(row["time_us"]), as_microseconds(row["p99_us"]),
                        as_fixed<2>(row["busbw_gbs"])});
    }
    const std::string more =
        collectives.size() > kMostShown
            ? fmt::format("and {} more, which --json lists\n", collectives.size() - kMostShown)
            : "";
    return collectives.empty() ? "" : format_table(rows, true) + more + "\n";
}

std::string labels_table(const Json& labels, bool names_jobs) {
    std::vector<Row> rows{{"Label", "Count", "Sent", "Median", "p99", "Longest", "Exposed"}};
    for (const Json& row : labels) {
        rows.push_back({(names_jobs ? row["job"].dump() + " " : "") + as_text(row["label"]),
                        as_count(row["count"]), readable(Bytes{row["bytes"].get<std::uint64_t>()}),
                        as_microseconds(row["p50_us"]), as_microseconds(row["p99_us"]),
                        as_microseconds(row["max_us"]), as_time(row["exposed_ns"])});
    }
    return labels.empty() ? "" : format_table(rows, true) + "\n";
}

std::string path_table(const Json& path) {
    std::vector<Row> rows{{"Its longest steps", "Rank", "Start", "Time", "From"}};
    for (const Json& step : path["longest"]) {
        const std::string place = as_text(step["place"]);
        rows.push_back({as_text(step["operation"]), as_count(step["rank"]),
                        as_time(step["start_ns"]), as_time(step["time_ns"]),
                        place.substr(0, place.find(" of "))});
    }
    return fmt::format("Critical path: {} of computation, {} of collectives, {} of messages\n{}",
                       as_time(path["compute_ns"]), as_time(path["collectives_ns"]),
                       as_time(path["messages_ns"]),
                       rows.size() > 1 ? format_table(rows, true) : "");
}

}  // namespace

std::string job_report(const Json& run, const std::string& fabric) {
    if (!run.contains("jobs")) {
        return "";
    }
    const bool has_several = run["jobs"].size() > 1;
    if (!has_several && run["command"] == "train") {
        std::string table = collectives_table(run["collectives"], false);
        table.resize(table.size() - (table.empty() ? 0 : 1));
        return table.empty() ? "" : fmt::format("\n{}\n{}", fabric, table);
    }
    if (!has_several && (run["command"] != "replay" || run.contains("flows"))) {
        return "";
    }
    return fmt::format("\n{}\n{}{}{}{}", fabric, jobs_table(run["jobs"]),
                       collectives_table(run["collectives"], has_several),
                       labels_table(run.value("labels", Json::array()), has_several),
                       path_table(run["critical_path"]));
}

}  // namespace hcasim::cli
