#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "models/abi/objects.h"
#include "models/transport/work_request.h"

namespace hcasim::hca {

class ContextMemory;

inline std::uint8_t log_page_of(const hca_mr_context& region) {
    return std::max<std::uint8_t>(region.log_page_size, HCA_MIN_LOG_PAGE);
}

/// A scatter/gather entry whose key has been checked, with its address on PCIe.
struct Segment {
    static Segment in(const hca_mr_context& region, std::uint64_t address, std::uint32_t length) {
        return {address + region.bus_offset,
                length,
                region.key,
                (region.access & HCA_ACCESS_TIMING_ONLY) == 0,
                (region.access & HCA_ACCESS_RELAXED_ORDERING) != 0,
                log_page_of(region)};
    }

    std::uint64_t address = 0;
    std::uint32_t length = 0;
    std::uint32_t key = 0;
    /// False in a timing-only region.
    bool has_bytes = false;
    bool relaxed_ordering = false;
    std::uint8_t log_page = 0;
};

/// Calls `visit(piece, offset_in_range)` for each piece of a range of a scatter/gather list.
template <class Visit>
void for_each_piece(std::span<const Segment> list, std::uint32_t offset, std::uint32_t length,
                    Visit visit) {
    std::uint32_t done = 0;
    for (const Segment& segment : list) {
        if (done == length) {
            return;
        }
        if (offset >= segment.length) {
            offset -= segment.length;
            continue;
        }
        Segment piece = segment;
        piece.address += offset;
        piece.length = std::min(segment.length - offset, length - done);
        visit(piece, done);
        done += piece.length;
        offset = 0;
    }
}

/// What the adapter keeps of a send WQE beside the transport's WorkRequest.
struct SendWqe {
    std::uint64_t id = 0;
    bool signalled = false;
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
