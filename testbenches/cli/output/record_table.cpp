#include "testbenches/cli/output/record_table.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <vector>

#include "testbenches/cli/output/table.h"

namespace hcasim::cli {
namespace {

/// As a script would expect them.
std::string fields_as_options(nlohmann::ordered_json record) {
    for (const char* column : {"time_ns", "host", "line", "object", "kind"}) {
        record.erase(column);
    }
    std::string text;
    for (const auto& item : record.items()) {
        const auto& value = item.value();
        if (item.key() == "imm") {
            text += fmt::format(" imm={:#x}", value.get<std::uint32_t>());
        } else {
            text += fmt::format(" {}={}", item.key(),
                                value.is_string() ? value.get<std::string>() : value.dump());
        }
    }
    return text;
}

}  // namespace

std::string record_table(const nlohmann::ordered_json& records) {
    std::vector<Row> rows{{"time (us)", "host", "line", "object", "what"}};
    std::vector<std::string> tails{""};
    for (const auto& record : records) {
        rows.push_back({fmt::format("{:.3f}", record["time_ns"].get<double>() / 1000),
                        record["host"].dump(),
                        record.contains("line") ? record["line"].dump() : "-",
                        record["object"].get<std::string>(), record["kind"].get<std::string>()});
        tails.push_back("  " + fields_as_options(record));
    }
    // The fields differ from row to row, so they follow the aligned columns.
    const std::string columns = format_table(rows, false);
    std::string text;
    std::size_t start = 0;
    for (const std::string& tail : tails) {
        const std::size_t end = columns.find('\n', start);
        text += columns.substr(start, end - start) + tail + "\n";
        start = end + 1;
    }
    return text;
}

}  // namespace hcasim::cli
