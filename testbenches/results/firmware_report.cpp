#include "testbenches/results/firmware_report.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace hcasim::bench {

nlohmann::ordered_json to_json(const FirmwareReport& report) {
    nlohmann::ordered_json json{{"instructions", report.instructions},
                                {"cycles", report.cycles},
                                {"uart_lines", report.uart_lines},
                                {"uart", nlohmann::ordered_json::array()}};
    for (const auto& [host, time, text] : report.uart) {
        json["uart"].push_back({{"time_ns", time.in_ns()}, {"host", host}, {"text", text}});
    }
    std::vector<std::pair<std::string, std::uint64_t>> functions(report.cycles_by_function.begin(),
                                                                 report.cycles_by_function.end());
    std::ranges::stable_sort(functions, std::greater{},
                             &std::pair<std::string, std::uint64_t>::second);
    for (const auto& [name, cycles] : functions) {
        json["profile"].push_back({{"function", name}, {"cycles", cycles}});
    }
    return json;
}

}  // namespace hcasim::bench
