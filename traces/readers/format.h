#pragma once

#include <optional>
#include <string_view>

namespace hcasim::traces {

enum class Format {
    native,
    goal,
    connection_matrix,
    hpcc_flows,
    layer_table,
    aicb,
    chakra,
    kineto,
    nccl_log,
    liballprof,
};

/// As `inspect` gives it.
std::string_view name_of(Format format);
bool has_file_for_each_rank(Format format);

/// The first word that is in no comment of any format.
std::string_view first_word(std::string_view text);
std::optional<Format> detect_format(std::string_view beginning);

}  // namespace hcasim::traces
