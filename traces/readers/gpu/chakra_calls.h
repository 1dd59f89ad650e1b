#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// What the inputs of PyTorch's `record_param_comms` say of a call.
struct RecordedCall {
    /// The call's name, such as "allreduce", "send" or "wait".
    std::string name;
    /// The call's sequence number. A wait has that of the collective that it waits for.
    std::string sequence;
    /// The name of the process group. Empty in old versions of PyTorch.
    std::string group;
    /// A message's peer, within the group.
    std::optional<std::uint32_t> place;
    /// The size of the input tensors.
    std::uint64_t bytes = 0;
    /// The group's ranks as a first, a stride and a size, which is 0 unless they are evenly spaced.
    std::uint32_t first_rank = 0;
    std::uint32_t stride = 0;
    std::uint32_t size = 0;
};

/// Parses a node's input values, which are a list as Python prints it.
std::optional<RecordedCall> parse_recorded_call(std::string_view values);

}  // namespace hcasim::traces
