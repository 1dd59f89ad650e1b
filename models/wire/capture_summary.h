#pragma once

#include <map>
#include <string>
#include <vector>

#include "models/base/account.h"
#include "models/wire/analyser.h"

namespace hcasim::wire {

/// What a capture holds. A packet with a bad ICRC is counted, and otherwise ignored as a receiver
/// would, unless its sender has no good ICRCs. A truncated packet has no CRC to check, but its
/// headers are analysed.
struct CaptureSummary {
    std::uint64_t packets = 0;
    std::uint64_t rdma_packets = 0;
    std::uint64_t icrc_ok = 0;
    std::uint64_t icrc_bad = 0;
    std::uint64_t vcrc_ok = 0;
    std::uint64_t vcrc_bad = 0;
    std::uint64_t truncated = 0;
    /// RDMA packets that are too short for their own headers.
    std::uint64_t malformed = 0;
    std::uint64_t pfc_frames = 0;
    std::uint64_t uet_packets = 0;
    std::map<Opcode, std::uint64_t> opcodes;
    /// The address of each port, indexed by the port numbers in a Conversation.
    std::vector<std::string> ports;
    Analyser analyser;
    Account account{"packets"};
    /// Packets that were analysed in spite of a bad ICRC, because their sender had no good one.
    std::uint64_t rewritten = 0;
};

/// Reads and analyses a whole capture file. Throws InputError.
CaptureSummary summarise_capture(const std::string& path);

}  // namespace hcasim::wire
