#include "traces/libraries/nccl/variables.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "models/base/text.h"

namespace hcasim::traces::nccl {
namespace {

using Setter = std::function<void(Variables&, std::string_view)>;

std::uint32_t number_within(std::string_view text, std::uint32_t least, std::uint32_t most) {
    const std::uint64_t value = parse_count(text);
    if (value < least || value > most) {
        throw InputError(fmt::format("{} is not from {} to {}", quote(text), least, most));
    }
    return static_cast<std::uint32_t>(value);
}

template <class Field>
Setter number(Field Variables::*field, std::uint32_t least, std::uint32_t most) {
    return [=](Variables& variables, std::string_view text) {
        variables.*field = number_within(text, least, most);
    };
}

Setter list(Allowed Variables::*field, std::span<const std::string_view> words) {
    return [=](Variables& variables, std::string_view text) {
        variables.*field = Allowed(text, words);
    };
}

/// For a variable that stands for one of the adapter's settings. Its value is divided by `unit`.
Setter setting(const char* key, std::uint32_t most, std::uint32_t unit = 1) {
    return [=](Variables& variables, std::string_view text) {
        variables.settings.emplace_back(key, std::to_string(number_within(text, 0, most) / unit));
    };
}

void set_relaxed_ordering(Variables& variables, std::string_view text) {
    variables.settings.emplace_back("host.relaxed_ordering",
                                    number_within(text, 0, 2) == 0 ? "off" : "on");
}

/// Each adapter is on its GPU's PCIe switch, which all these levels allow.
void check_gdr_level(Variables& /*variables*/, std::string_view text) {
    const std::vector<std::string> levels{"PIX", "PXB", "PHB", "SYS", "1", "2", "3", "4", "5"};
    if (equal_ignoring_case(text, "LOC") || text == "0") {
        throw InputError("staging through host memory is not modelled");
    }
    choose(text, levels);
}

const std::map<std::string, Setter>& setters() {
    using V = Variables;
    constexpr std::uint32_t kLeastChunk = 4 << 10;
    constexpr std::uint32_t kMostChunk = 128 << 20;
    static const std::map<std::string, Setter> kSetters{
        {"NCCL_ALGO", list(&V::algorithms, kAlgorithmWords)},
        {"NCCL_PROTO", list(&V::protocols, kProtocolWords)},
        {"NCCL_MIN_NCHANNELS", number(&V::least_channels, 0, kMostChannels)},
        {"NCCL_MAX_NCHANNELS", number(&V::most_channels, 1, kMostChannels)},
        {"NCCL_NVLS_NCHANNELS", number(&V::nvls_channels, 1, kMostChannels)},
        {"NCCL_NCHANNELS_PER_NET_PEER", number(&V::channels_per_net_peer, 1, kMostChannels)},
        {"NCCL_BUFFSIZE", number(&V::buffer_bytes, kSteps * kLeastChunk, kSteps * kMostChunk)},
        {"NCCL_P2P_NET_CHUNKSIZE", number(&V::net_chunk_bytes, kLeastChunk, kMostChunk)},
        {"NCCL_P2P_NVL_CHUNKSIZE", number(&V::nvlink_chunk_bytes, kLeastChunk, kMostChunk)},
        {"NCCL_NVLS_CHUNKSIZE", number(&V::nvls_chunk_bytes, kLeastChunk, kMostChunk / 32)},
        {"NCCL_NVLS_ENABLE", number(&V::nvls, 0, 2)},
        {"NCCL_PAT_ENABLE", number(&V::pat, 0, 2)},
        {"NCCL_COLLNET_ENABLE", number(&V::collnet, 0, 1)},
        {"NCCL_CROSS_NIC", number(&V::cross_nic, 0, 2)},
        {"NCCL_PXN_DISABLE", number(&V::pxn_disable, 0, 1)},
        {"NCCL_P2P_PXN_LEVEL", number(&V::p2p_pxn_level, 0, 2)},
        {"NCCL_GDR_FLUSH_DISABLE", number(&V::flush_disable, 0, 1)},
        {"NCCL_NET_GDR_LEVEL", check_gdr_level},
        {"NCCL_IB_QPS_PER_CONNECTION", number(&V::qps, 1, 128)},
        {"NCCL_IB_SPLIT_DATA_ON_QPS", number(&V::splits_data, 0, 1)},
        {"NCCL_IB_ADAPTIVE_ROUTING", number(&V::adaptive_routing, 0, 1)},
        {"NCCL_IB_AR_THRESHOLD", number(&V::adaptive_threshold, 0, 1U << 31)},
        {"NCCL_IB_USE_INLINE", number(&V::uses_inline, 0, 1)},
        {"NCCL_IB_TIMEOUT", setting("transport.timeout", 31)},
        {"NCCL_IB_RETRY_CNT", setting("transport.retry_count", 7)},
        {"NCCL_IB_SL", setting("transport.service_level", 15)},
        // The traffic class's low two bits are ECN's.
        {"NCCL_IB_TC", setting("transport.dscp", 255, 4)},
        {"NCCL_IB_PCI_RELAXED_ORDERING", set_relaxed_ordering},
    };
    return kSetters;
}

void assign(Variables& variables, std::string_view word) {
    const std::size_t equals = word.find('=');
    if (equals == std::string_view::npos) {
        throw InputError(quote(word) + " is not VARIABLE=VALUE");
    }
    const std::string name(word.substr(0, equals));
    const auto setter = setters().find(name);
    if (setter == setters().end()) {
        std::vector<std::string> names;
        for (const auto& [known, unused] : setters()) {
            names.push_back(known);
        }
        const std::string close = suggestion(name, names);
        throw InputError(fmt::format(
            "{} is not modelled{}", quote(name),
            close.empty() ? fmt::format(". These are: {}", fmt::join(names, ", ")) : close));
    }
    try {
        setter->second(variables, word.substr(equals + 1));
    } catch (const InputError& error) {
        throw error.at(name);
    }
    variables.given[name] = word.substr(equals + 1);
}

}  // namespace

Allowed::Allowed(std::string_view text, std::span<const std::string_view> words) {
    const std::vector<std::string> names(words.begin(), words.end());
    for (std::string_view clause : split(text, ';')) {
        Set* set = &m_general;
        if (const std::size_t colon = clause.find(':'); colon != std::string_view::npos) {
            const std::optional<Collective> collective = parse_collective(clause.substr(0, colon));
            if (!collective) {
                throw InputError(quote(clause.substr(0, colon)) + " is no collective");
            }
            set = &m_own[*collective];
            clause.remove_prefix(colon + 1);
        }
        const bool excludes = clause.starts_with('^');
        *set = excludes ? Set().set() : Set();
        for (const std::string_view word : split(clause.substr(excludes ? 1 : 0), ',')) {
            set->set(choose(word, names), !excludes);
        }
    }
}

bool Variables::is_modelled(std::string_view name) {
    return setters().contains(std::string(name));
}

std::string Variables::text() const {
    std::string words;
    for (const auto& [name, value] : given) {
        words += fmt::format("{}{}={}", words.empty() ? "" : " ", name, value);
    }
    return words;
}

Variables Variables::parse(std::string_view text) {
    Variables variables;
    if (!equal_ignoring_case(trimmed(text), "none")) {
        for (const std::string_view word : split_words(text)) {
            assign(variables, word);
        }
    }
    return variables;
}

}  // namespace hcasim::traces::nccl
