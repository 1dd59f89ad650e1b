// What PyTorch and the GPU's libraries call their communication.
#pragma once

#include <optional>
#include <string_view>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// Whether this is a kernel of NCCL or of a port of it, such as RCCL.
bool is_library_kernel(std::string_view name);
/// Whether this kernel moves data between GPUs by itself, as DeepEP's and vLLM's do.
bool is_custom_communication(std::string_view name);

/// The kind and collective of a call such as "_allgather_base", "all_to_allv" or "send".
std::optional<Operation> operation_called(std::string_view name);

/// The name of a call's annotation, such as "nccl:all_reduce" or "nccl:recv 1<-0".
struct AnnotationName {
    std::string_view backend;
    std::string_view call;
    /// This rank's and its peer's places in the group, if the call is a send or a receive.
    std::optional<std::uint32_t> own_place;
    std::optional<std::uint32_t> peer_place;
};

std::optional<AnnotationName> parse_annotation(std::string_view name);

/// All the numbers in `text`, whatever stands between them. Those that are too large saturate.
std::vector<std::uint32_t> numbers_in(std::string_view text);

}  // namespace hcasim::traces
