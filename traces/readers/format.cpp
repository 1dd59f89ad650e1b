#include "traces/readers/format.h"

#include <algorithm>
#include <array>

#include "models/base/text.h"
#include "traces/readers/chakra_records.h"
#include "traces/readers/layer_table.h"

namespace hcasim::traces {
namespace {

/// A count alone on its line, and then a row of six.
bool starts_like_hpcc_flows(std::string_view text) {
    std::vector<std::size_t> lengths;
    while (lengths.size() < 2 && !text.empty()) {
        const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
        const auto words = split_words(line.substr(0, line.find('#')));
        if (!words.empty() && words[0].find_first_not_of("0123456789") != std::string_view::npos) {
            return false;
        }
        lengths.insert(lengths.end(), words.empty() ? 0 : 1, words.size());
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return lengths == std::vector<std::size_t>{1, 6};
}

}  // namespace

std::string_view name_of(Format format) {
    constexpr std::array kNames{"hcasim-graph", "goal",   "htsim-cm", "hpcc-flows", "layer-table",
                                "aicb-csv",     "chakra", "kineto",   "nccl-log",   "liballprof"};
    return kNames[static_cast<std::size_t>(format)];
}

bool has_file_for_each_rank(Format format) {
    return format >= Format::chakra;
}

std::string_view first_word(std::string_view text) {
    while (!(text = trimmed(text)).empty()) {
        const bool block_comment = text.starts_with("/*");
        const std::size_t end = block_comment ? text.find("*/") : text.find_first_of("\r\n");
        if (!block_comment && !text.starts_with('#') && !text.starts_with("//")) {
            const auto words = split_words(text.substr(0, end));
            if (!words.empty()) {
                return words[0];
            }
        }
        text.remove_prefix(end == std::string_view::npos ? text.size()
                                                         : end + (block_comment ? 2 : 1));
    }
    return {};
}

std::optional<Format> detect_format(std::string_view beginning) {
    if (looks_like_chakra(beginning)) {
        return Format::chakra;
    }
    const std::string word = lower_case(first_word(beginning));
    if (word == "hcasim-graph") {
        return Format::native;
    }
    if (word == "num_ranks" || word == "rank") {
        return Format::goal;
    }
    if (word == "nodes" || word == "connections") {
        return Format::connection_matrix;
    }
    if (is_strategy(word)) {
        return Format::layer_table;
    }
    if (word.starts_with("mpi_")) {
        return Format::liballprof;
    }
    if (starts_like_hpcc_flows(beginning)) {
        return Format::hpcc_flows;
    }
    // These may have other lines first.
    const std::string text = lower_case(with_plain_spaces(beginning));
    const auto has = [&text](std::string_view part) {
        return text.find(part) != std::string::npos;
    };
    if (has("nccl info ")) {
        return Format::nccl_log;
    }
    if (word.starts_with('{') || (word.starts_with('[') && has("\"ph\""))) {
        return Format::kineto;
    }
    const bool opens_section =
        word.starts_with("[rank") || (word.starts_with('[') && has("pp_stage"));
    if (opens_section || (has("comm_type") && has("msg_size"))) {
        return Format::aicb;
    }
    return std::nullopt;
}

}  // namespace hcasim::traces
