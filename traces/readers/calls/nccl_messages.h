#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim::traces {

/// A log message: "host:pid:tid [device] NCCL INFO words". Its views last as long as the line.
struct NcclMessage {
    /// The word after `key`, or nothing.
    std::string_view value_of(std::string_view key) const;

    /// The host's name. Other output may have run into its start.
    std::string_view host;
    /// The process id. Empty for words that have lost their heading.
    std::string_view pid;
    std::vector<std::string_view> words;
};

/// Splits a line into its messages: processes that share a file write into each other's lines. What
/// stands before the first heading is a message without one.
std::vector<NcclMessage> split_nccl_messages(std::string_view line);

bool has_nccl_heading(std::string_view line);

}  // namespace hcasim::traces
