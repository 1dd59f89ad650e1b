#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/hca/common/segment.h"
#include "models/hca/common/wqe_cache.h"
#include "models/transport/work_request.h"

namespace hcasim::hca {

class ContextMemory;

/// What the adapter keeps of a send WQE beside the transport's WorkRequest.
struct SendWqe {
    std::uint64_t id = 0;
    bool signalled = false;
    Keeping keeping = Keeping::needless;
    /// Datagrams only.
    std::uint32_t dest_address = 0;
    std::vector<Segment> segments;
    std::vector<std::byte> inline_data;
};

struct ReceiveWqe {
    std::uint64_t id = 0;
    std::uint32_t capacity = 0;
    transport::Status error = transport::Status::success;
    std::vector<Segment> segments;
};

/// Whether the bytes hold a send WQE's header, and all that it says follows.
bool is_whole_send(std::span<const std::byte> bytes);

// Both read a ring slot as software wrote it. A fault is recorded in the result, to be reported
// when that WQE's turn comes.
void decode_send(std::span<const std::byte> slot, const ContextMemory& memory, std::uint32_t pd,
                 transport::WorkRequest& request, SendWqe& wqe);
void decode_receive(std::span<const std::byte> slot, const ContextMemory& memory, std::uint32_t pd,
                    ReceiveWqe& wqe);

}  // namespace hcasim::hca
