#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "fabric/topology/load.h"
#include "models/base/text.h"
#include "models/wire/capture_reader.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/account_json.h"
#include "testbenches/cli/output/capture_description.h"
#include "testbenches/cli/output/fabric_description.h"
#include "testbenches/cli/output/json_text.h"
#include "testbenches/cli/output/output_file.h"
#include "testbenches/cli/output/table.h"
#include "testbenches/results/result.h"
#include "traces/readers/trace.h"

namespace hcasim::cli {
namespace {

Json describe_trace(const Arguments& arguments) {
    const traces::Summary summary =
        traces::inspect_trace(arguments.subject, arguments.config.trace);
    Json json{{"kind", "trace"},
              {"format", summary.format},
              {"ranks", summary.ranks},
              {"collectives", summary.collectives},
              {"collective_bytes", summary.collective_bytes},
              {"sends", summary.sends},
              {"send_bytes", summary.send_bytes}};
    for (const auto& [key, count] : summary.details) {
        json[key] = count;
    }
    if (summary.measured) {
        json["measured_time_ns"] = summary.measured->time.in_ps() / 1000;
        json["profiled_steps"] = summary.measured->steps;
    }
    json["account"] = describe_account(summary.account);
    json["notes"] = summary.notes;
    if (summary.ranks == 0) {
        json["notes"].push_back(
            "the file does not say how many ranks run it: replay needs --ranks N");
    }
    return json;
}

Json describe(const Arguments& arguments) {
    const bool names_trace = !arguments.config.trace.format.empty();
    const auto capture = wire::CaptureReader::format_of(arguments.subject);
    if (arguments.capture_format ||
        (capture && !names_trace && arguments.config.fabric.format.empty())) {
        return describe_capture(arguments.subject, capture ? *capture : *arguments.capture_format);
    }
    // Looking at the start of a pipe would use it up.
    std::error_code ignored;
    const fabric::Parameters& fabric = arguments.config.fabric;
    const bool is_topology =
        !fabric.format.empty() ||
        (!names_trace && !std::filesystem::is_other(arguments.subject, ignored) &&
         fabric::is_topology_file(arguments.subject));
    if (is_topology) {
        return describe_topology_file(arguments.subject, fabric.tables, fabric.format);
    }
    try {
        return describe_trace(arguments);
    } catch (const traces::UnknownFormat& error) {
        throw InputError(fmt::format("{}, a topology ({}) or a capture ({})", error.what(),
                                     fmt::join(fabric::topology_format_names(), ", "),
                                     fmt::join(wire::CaptureReader::format_names(), ", ")));
    }
}

std::string as_label(std::string key) {
    std::replace(key.begin(), key.end(), '_', ' ');
    return key;
}

std::string qp_table(const Json& qps) {
    constexpr std::size_t kMostShown = 100;
    std::vector<Row> rows{{}};
    for (const auto& item : qps.front().items()) {
        rows[0].push_back(as_label(item.key()));
    }
    for (std::size_t index = 0; index < std::min(qps.size(), kMostShown); ++index) {
        Row& row = rows.emplace_back();
        for (const Json& value : qps[index]) {
            row.push_back(value.is_string() ? value.get<std::string>() : value.dump());
        }
    }
    const std::string more =
        qps.size() > kMostShown
            ? fmt::format("and {} more QPs, which --json lists\n", qps.size() - kMostShown)
            : "";
    return format_table(rows, true) + more;
}

std::string account_table(const Json& account) {
    std::vector<Row> rows{{as_text(account["unit"]) + " read", as_count(account["records"])},
                          {"  used", as_count(account["used"])}};
    for (const auto& item : account["used_as"].items()) {
        rows.push_back({"    " + item.key(), as_count(item.value())});
    }
    rows.push_back({"  left out, as the notes say", as_count(account["left_out"])});
    return format_table(rows, true);
}

std::string description_table(const Json& description) {
    std::vector<Row> rows;
    for (const auto& item : description.items()) {
        if (item.value().is_string()) {
            rows.push_back({as_label(item.key()), item.value().get<std::string>()});
        } else if (item.value().is_number()) {
            rows.push_back({as_label(item.key()), with_commas(item.value().get<std::uint64_t>())});
        }
    }
    const Json opcodes = description.value("opcodes", description.value("rates", Json::object()));
    for (const auto& item : opcodes.items()) {
        rows.push_back({"  " + item.key(), with_commas(item.value().get<std::uint64_t>())});
    }
    std::string text = format_table(rows, true);
    if (description.contains("account")) {
        text += "\n" + account_table(description["account"]);
    }
    if (description.contains("routes")) {
        text += "\n" + route_table(description["routes"]);
    }
    if (description.contains("qps") && !description["qps"].empty()) {
        text += "\n" + qp_table(description["qps"]);
    }
    for (const Json& note : description["notes"]) {
        text += fmt::format("Note: {}.\n", note.get<std::string>());
    }
    return text;
}

}  // namespace

int inspect(const Arguments& arguments) {
    if (arguments.json_path) {
        OutputFile::check(*arguments.json_path, arguments.inputs);
    }
    const Json description = describe(arguments);
    if (arguments.json_path != "-") {
        write_whole("-", fmt::format("{}\n\n{}", printable(arguments.subject),
                                     description_table(description)));
    }
    if (arguments.json_path) {
        Json json{{"format_version", bench::kResultFormatVersion}};
        json.update(description);
        write_whole(*arguments.json_path, json.dump(2) + "\n");
    }
    return kSuccess;
}

}  // namespace hcasim::cli
