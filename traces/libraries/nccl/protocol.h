// NCCL's algorithms and protocols, and the sizes of their buffers.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "models/base/units.h"

namespace hcasim::traces::nccl {

enum class Algorithm : std::uint8_t {
    tree,
    ring,
    collnet_direct,
    collnet_chain,
    nvls,
    nvls_tree,
    pat,
    /// Sends and receives, which the tuner has no say in.
    direct,
};

enum class Protocol : std::uint8_t { ll, ll128, simple };

/// As NCCL_ALGO and NCCL_PROTO spell them, in the order of the enumerators.
constexpr auto kAlgorithmWords = std::to_array<std::string_view>(
    {"Tree", "Ring", "CollnetDirect", "CollnetChain", "NVLS", "NVLSTree", "PAT"});
constexpr auto kProtocolWords = std::to_array<std::string_view>({"LL", "LL128", "Simple"});

/// As a result spells it.
constexpr std::string_view name_of(Algorithm algorithm) {
    constexpr auto kNames = std::to_array<std::string_view>(
        {"tree", "ring", "collnet-direct", "collnet-chain", "nvls", "nvls-tree", "pat", "direct"});
    return kNames[static_cast<std::size_t>(algorithm)];
}

constexpr std::string_view name_of(Protocol protocol) {
    return kProtocolWords[static_cast<std::size_t>(protocol)];
}

/// The slots in each connection's buffer.
constexpr std::uint32_t kSteps = 8;
constexpr std::uint32_t kMostChannels = 64;
constexpr std::uint32_t kLlStepBytes = 64 << 10;
constexpr std::uint32_t kLl128StepBytes = 614'400;

/// How a protocol mixes data with the flags that tell a receiver that the data has come.
struct Line {
    static constexpr Line of(Protocol protocol) {
        constexpr auto kLines = std::to_array<Line>({{4, 8}, {120, 128}, {1, 1}});
        return kLines[static_cast<std::size_t>(protocol)];
    }

    constexpr std::uint64_t wire_bytes(std::uint64_t data) const {
        return divide_up(data, data_bytes) * bytes;
    }
    constexpr std::uint64_t wire_offset(std::uint64_t data) const {
        return data / data_bytes * bytes + data % data_bytes;
    }
    constexpr std::uint32_t data_in(std::uint32_t wire) const { return wire / bytes * data_bytes; }

    std::uint32_t data_bytes;
    std::uint32_t bytes;
};

/// The data that a channel's threads handle at once: 8 B for each of LL's 512 threads, and 60 B for
/// each of LL128's 640. The receiver can start on that much. Simple has no flags, so it gets none.
constexpr std::uint32_t pass_bytes(Protocol protocol) {
    constexpr auto kBytes = std::to_array<std::uint32_t>({512 * 8, 640 * 60, 0});
    return kBytes[static_cast<std::size_t>(protocol)];
}

/// What the tuner has chosen for an operation.
struct Choice {
    Algorithm algorithm = Algorithm::direct;
    Protocol protocol = Protocol::simple;
    std::uint32_t channels = 1;
};

}  // namespace hcasim::traces::nccl
