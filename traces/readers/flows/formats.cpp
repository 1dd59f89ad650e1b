#include <algorithm>
#include <array>

#include "models/base/text.h"
#include "traces/readers/common/format.h"
#include "traces/readers/flows/connection_matrix.h"
#include "traces/readers/flows/flow_file.h"

namespace hcasim::traces {
namespace {

using Line = std::vector<std::string_view>;

/// The words of the first lines that have any outside a comment.
std::vector<Line> first_lines(std::string_view text, std::size_t most) {
    std::vector<Line> lines;
    while (lines.size() < most && !text.empty()) {
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        if (Line words = split_words(line.substr(0, line.find('#'))); !words.empty()) {
            lines.push_back(std::move(words));
        }
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return lines;
}

bool is_digits(std::string_view word) {
    return !word.empty() && word.find_first_not_of("0123456789") == std::string_view::npos;
}

Likeness like_matrix(std::string_view beginning) {
    const std::vector<Line> lines = first_lines(beginning, 1);
    if (lines.empty()) {
        return Likeness::none;
    }
    const Line& line = lines[0];
    if (is_matrix_header(lower_case(line[0]))) {
        return line.size() == 2 && is_digits(line[1]) ? Likeness::certain : Likeness::possible;
    }
    const std::size_t arrow = line[0].find("->");
    const bool is_flow = arrow != std::string_view::npos && is_digits(line[0].substr(0, arrow)) &&
                         is_digits(line[0].substr(arrow + 2));
    return is_flow ? Likeness::possible : Likeness::none;
}

/// A count alone on its line, and then a row that starts with two nodes.
Likeness like_flow_file(std::string_view beginning, FlowDialect dialect) {
    constexpr std::size_t kRowsLookedAt = 100;
    const std::vector<Line> lines = first_lines(beginning, 1 + kRowsLookedAt);
    if (lines.empty() || lines[0].size() != 1 || !is_digits(lines[0][0])) {
        return Likeness::none;
    }
    if (lines.size() == 1) {
        return Likeness::possible;
    }
    const Line& row = lines[1];
    if (row.size() < 3 || !is_digits(row[0]) || !is_digits(row[1])) {
        return Likeness::none;
    }
    const bool has_stops = std::all_of(lines.begin() + 1, lines.end(), [](const Line& line) {
        return line.size() != 6 || !is_digits(line[0]) || ends_in_start_and_stop(line);
    });
    if ((row.size() == 6 && has_stops) != (dialect == FlowDialect::ns3_rdma)) {
        return Likeness::none;
    }
    return row.size() >= 5 && row.size() <= 7 ? Likeness::certain : Likeness::possible;
}

template <FlowDialect kDialect>
Likeness like_flows(std::string_view beginning) {
    return like_flow_file(beginning, kDialect);
}

/// Only --format settles the dialect: a recogniser has seen just the first rows.
template <FlowDialect kDialect>
Reading read_flows(Source& source) {
    const bool is_given = !source.options().format.empty();
    return read_flow_file(source, is_given ? std::optional(kDialect) : std::nullopt);
}

}  // namespace

std::span<const Format> flow_formats() {
    static constexpr auto kFormats = std::to_array<Format>({
        {"htsim-cm", like_matrix, read_connection_matrix},
        {"hpcc-flows", like_flows<FlowDialect::hpcc>, read_flows<FlowDialect::hpcc>},
        {"ns3-rdma-flows", like_flows<FlowDialect::ns3_rdma>, read_flows<FlowDialect::ns3_rdma>},
    });
    return kFormats;
}

}  // namespace hcasim::traces
