#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/base/profiler/account.h"
#include "models/wire/analyser.h"

namespace hcasim::wire {

/// What a capture holds. A packet with a bad ICRC is counted, and otherwise ignored, as a receiver
/// would, unless its sender has no good ones. A truncated one has no CRC to check, but its headers
/// are followed.
struct CaptureSummary {
    std::uint64_t packets = 0;
    std::uint64_t rdma_packets = 0;
    std::uint64_t icrc_ok = 0;
    std::uint64_t icrc_bad = 0;
    std::uint64_t vcrc_ok = 0;
    std::uint64_t vcrc_bad = 0;
    std::uint64_t truncated = 0;
    /// Too short for their own headers.
    std::uint64_t malformed = 0;
    std::uint64_t pfc_frames = 0;
    std::uint64_t uet_packets = 0;
    std::map<Opcode, std::uint64_t> opcodes;
    /// The address of each port that the conversations number.
    std::vector<std::string> ports;
    Analyser analyser;
    Account account{"packets"};
    /// Packets that were followed in spite of their ICRC.
    std::uint64_t rewritten = 0;
};

/// Throws InputError.
CaptureSummary summarise_capture(const std::string& path);

}  // namespace hcasim::wire
