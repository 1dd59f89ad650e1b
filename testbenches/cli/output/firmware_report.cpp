#include "testbenches/cli/output/firmware_report.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "models/base/units.h"
#include "testbenches/cli/output/table.h"

namespace hcasim::cli {

std::string firmware_report(const nlohmann::ordered_json& run, const std::string& title) {
    if (!run.contains("firmware")) {
        return "";
    }
    const nlohmann::ordered_json& firmware = run["firmware"];
    std::string text;
    for (const auto& line : firmware["uart"]) {
        text += fmt::format("{:12.3f} us  host{}: {}\n", line["time_ns"].get<double>() / 1000,
                            line["host"].dump(), line["text"].get<std::string>());
    }
    if (const std::uint64_t more =
            firmware["uart_lines"].get<std::uint64_t>() - firmware["uart"].size();
        more > 0) {
        text += fmt::format("and {} more lines\n", with_commas(more));
    }
    if (firmware.contains("profile")) {
        std::vector<Row> rows{{"Function", "Cycles", "Share"}};
        for (const auto& entry : firmware["profile"]) {
            rows.push_back(
                {entry["function"].get<std::string>(),
                 with_commas(entry["cycles"].get<std::uint64_t>()),
                 fmt::format("{:.1f}%", 100 * entry["cycles"].get<double>() /
                                            std::max(firmware["cycles"].get<double>(), 1.0))});
        }
        text += (text.empty() ? "" : "\n") + format_table(rows, true);
    }
    return text.empty() ? "" : fmt::format("\nFirmware, {}\n{}", title, text);
}

}  // namespace hcasim::cli
