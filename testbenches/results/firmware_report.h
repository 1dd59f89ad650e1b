#pragma once

#include <nlohmann/json_fwd.hpp>

#include <map>
#include <string>
#include <vector>

#include "models/base/time.h"

namespace hcasim::bench {

/// What the embedded cores of a run did and printed.
struct FirmwareReport {
    struct Line {
        std::uint32_t host = 0;
        Time time;
        std::string text;
    };

    std::uint64_t instructions = 0;
    std::uint64_t cycles = 0;
    std::vector<Line> uart;
    /// How many lines were printed in all. `uart` keeps only the first 10,000.
    std::uint64_t uart_lines = 0;
    std::map<std::string, std::uint64_t> cycles_by_function;
};

nlohmann::ordered_json to_json(const FirmwareReport& report);

}  // namespace hcasim::bench
