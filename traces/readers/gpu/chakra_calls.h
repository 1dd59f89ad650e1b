#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// What the inputs of PyTorch's `record_param_comms` say of a call.
struct RecordedCall {
    /// Such as "allreduce", "send" or "wait".
    std::string name;
    /// A wait has that of its collective.
    std::string sequence;
    /// Empty in old versions.
    std::string group;
    /// A message's peer, within the group.
    std::optional<std::uint32_t> place;
    /// Of the tensors that go in.
    std::uint64_t bytes = 0;
    /// The group's ranks, if they are evenly spaced. Otherwise the size is 0.
    std::uint32_t first_rank = 0;
    std::uint32_t stride = 0;
    std::uint32_t size = 0;
};

/// `values` is a list as Python prints it.
std::optional<RecordedCall> parse_recorded_call(std::string_view values);

}  // namespace hcasim::traces
