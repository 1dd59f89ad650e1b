#include "testbenches/cli/output/explain_report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "models/base/units.h"
#include "testbenches/cli/output/json_text.h"
#include "testbenches/cli/output/table.h"

namespace hcasim::cli {
namespace {

std::string part_name(const Json& part) {
    const auto place = part["place"].get<std::string>();
    return (place.empty() ? "" : place + ": ") + part["stage"].get<std::string>();
}

std::string stage_table(const Json& stages, const std::string& heading) {
    double total = 0;
    for (const Json& stage : stages) {
        total += stage["ns"].get<double>();
    }
    std::vector<Row> rows{{heading, "ns", "Share"}};
    for (const Json& stage : stages) {
        const auto nanoseconds = stage["ns"].get<double>();
        rows.push_back({part_name(stage), fmt::format("{:.1f}", nanoseconds),
                        fmt::format("{:.1f}%", 100 * nanoseconds / std::max(total, 1e-3))});
    }
    rows.push_back({"Total", fmt::format("{:.1f}", total), "100.0%"});
    return format_table(rows, true);
}

std::string resource_table(const Json& resources) {
    std::vector<Row> rows{{"Resource", "Capacity", "Peak", "Mean", "Stalled"}};
    for (const Json& resource : resources) {
        rows.push_back({as_text(resource["place"]) + ": " + as_text(resource["name"]),
                        as_count(resource["capacity"]) + " " + as_text(resource["unit"]),
                        as_count(resource["peak"]), as_fixed<1>(resource["mean"]),
                        as_time(resource["stall_ns"])});
    }
    return format_table(rows, true);
}

std::string sram_table(const Json& explanation) {
    std::vector<Row> rows{{"An adapter's SRAM", "Count", "Bytes each", "Bytes"}};
    for (const Json& part : explanation["sram"]) {
        rows.push_back({as_text(part["name"]), as_count(part["count"]),
                        as_count(part["bytes_each"]), as_count(part["bytes"])});
    }
    rows.push_back({"All of it", "-", "-", as_count(explanation["sram_bytes"])});
    return format_table(rows, true);
}

std::string utilisation_table(const Json& explanation) {
    std::vector<Row> rows{{"Part", "Busy", "Waited for"}};
    for (const Json& part : explanation["utilisation"]) {
        const std::string share = fmt::format("{:.1f}%", 100 * part["fraction"].get<double>());
        const bool busy = part["state"] == "busy";
        rows.push_back({part_name(part), busy ? share : "-", busy ? "-" : share});
    }
    return fmt::format("{}\n{}\n{}Bottleneck: {}\n", format_table(rows, true),
                       resource_table(explanation["resources"]),
                       stage_table(explanation["waits"], "The run waited for"),
                       explanation["bottleneck"].get<std::string>());
}

std::string explanation_table(const Json& explanation, const std::string& subject) {
    if (explanation.contains("stages")) {
        return fmt::format("\n{}: where the median message's time goes\n{}", subject,
                           stage_table(explanation["stages"], "Stage"));
    }
    return fmt::format("\n{}: utilisation\n{}", subject, utilisation_table(explanation));
}

std::string share_table(const Json& rates, const std::string& subject) {
    std::vector<Row> rows{{"QP", "BW average[Gb/sec]"}};
    for (std::size_t qp = 0; qp < rates.size(); ++qp) {
        rows.push_back({std::to_string(qp), fmt::format("{:.2f}", rates[qp].get<double>())});
    }
    return fmt::format("\n{}: each QP, until the first had finished\n{}", subject,
                       format_table(rows, false));
}

}  // namespace

std::string explain_report(const Json& run, const std::string& fabric) {
    std::string text;
    const Json& first = run.contains("explain") || run["results"].empty() ? run : run["results"][0];
    if (first.contains("explain") && first["explain"].contains("sram")) {
        text += "\n" + sram_table(first["explain"]);
    }
    for (const Json& row : run["results"]) {
        const std::string subject =
            fmt::format("{}, {} bytes", fabric, with_commas(row["bytes"].get<std::uint64_t>()));
        if (row.contains("qp_gbps")) {
            text += share_table(row["qp_gbps"], subject);
        }
        if (row.contains("explain")) {
            text += explanation_table(row["explain"], subject);
        }
    }
    if (run.contains("explain")) {
        text += explanation_table(run["explain"], fabric);
    }
    return text;
}

}  // namespace hcasim::cli
