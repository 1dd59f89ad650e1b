#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "traces/graph/graph.h"
#include "traces/libraries/nccl/protocol.h"

namespace hcasim::traces::nccl {

/// The value of NCCL_ALGO or NCCL_PROTO: which algorithms or protocols each collective may use.
class Allowed {
public:
    Allowed() = default;
    /// Parses a list such as `Ring,Tree`, `^LL128` or `Ring;allreduce:Tree`. Throws InputError.
    Allowed(std::string_view text, std::span<const std::string_view> words);

    template <class Enum>
    bool allows(Collective collective, Enum choice) const {
        const auto own = m_own.find(collective);
        return (own == m_own.end() ? m_general : own->second)[static_cast<std::size_t>(choice)];
    }

private:
    using Set = std::bitset<kAlgorithmWords.size()>;

    Set m_general = Set().set();
    std::map<Collective, Set> m_own;
};

/// The environment variables of NCCL that are modelled, with NCCL's defaults.
struct Variables {
    /// Parses words such as `NCCL_ALGO=Tree`. Throws InputError for one that is not modelled.
    static Variables parse(std::string_view text);
    static bool is_modelled(std::string_view name);
    /// The words that parse() reads back. Empty if no variable was given.
    std::string text() const;

    /// Each variable that was given, with its value as it was written.
    std::map<std::string, std::string> given;
    /// The keys and values of the settings that some variables stand for, such as the ACK timeout.
    std::vector<std::pair<std::string, std::string>> settings;

    Allowed algorithms;
    Allowed protocols;
    std::uint32_t least_channels = 1;
    std::uint32_t most_channels = kMostChannels;
    std::optional<std::uint32_t> nvls_channels;
    std::optional<std::uint32_t> channels_per_net_peer;

    std::uint32_t buffer_bytes = 4 << 20;
    std::uint32_t net_chunk_bytes = 128 << 10;
    std::uint32_t nvlink_chunk_bytes = 512 << 10;
    std::uint32_t nvls_chunk_bytes = 128 << 10;

    // For these four, 2 leaves the decision to NCCL.
    std::uint32_t nvls = 2;
    std::uint32_t pat = 2;
    std::uint32_t cross_nic = 2;
    std::uint32_t adaptive_routing = 2;
    std::uint32_t collnet = 0;
    std::uint32_t pxn_disable = 0;
    std::uint32_t p2p_pxn_level = 2;

    std::uint32_t qps = 1;
    std::uint32_t splits_data = 0;
    std::uint32_t adaptive_threshold = 8192;
    std::uint32_t uses_inline = 0;
    std::uint32_t flush_disable = 0;
};

}  // namespace hcasim::traces::nccl
