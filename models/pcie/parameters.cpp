#include "models/pcie/parameters.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "models/base/error.h"
#include "models/base/parameters.h"

namespace hcasim::pcie {
namespace {

/// The rest of a flit's 256 bytes are for the data link layer, the CRC and FEC.
constexpr std::uint32_t kTlpBytesInFlit = 236;

/// Bits a second on one lane, after line coding or within flits, for generations 1 to 7.
constexpr std::array kLaneRates{2.5e9 * 8 / 10,
                                5e9 * 8 / 10,
                                8e9 * 128 / 130,
                                16e9 * 128 / 130,
                                32e9 * 128 / 130,
                                64e9 * kTlpBytesInFlit / 256,
                                128e9 * kTlpBytesInFlit / 256};

/// Fitted to the 55.9 Gb/s of a ConnectX-5 on gen3 x8.
constexpr double kDllpShare = 0.03;

void add_link(ParameterTable& table, const std::string& key, std::optional<LinkType>& link,
              const std::string& help) {
    const auto get = [&link] {
        return ParameterValue{link ? link->name() : "auto"};
    };
    const auto set = [&link](std::string_view text) {
        const bool automatic = equal_ignoring_case(trimmed(text), "auto");
        link = automatic ? std::nullopt : std::optional{LinkType::parse(text)};
    };
    table.add({key, help + ". auto is pcie.link", "auto, or gen1x1 to gen7x16", get, set});
}

}  // namespace

std::string LinkType::name() const {
    return fmt::format("gen{}x{}", generation, lanes);
}

LinkType LinkType::parse(std::string_view text) {
    for (std::uint32_t generation = 1; generation <= kLaneRates.size(); ++generation) {
        for (std::uint32_t lanes = 1; lanes <= 16; lanes *= 2) {
            const LinkType type{generation, lanes};
            if (equal_ignoring_case(trimmed(text), type.name())) {
                return type;
            }
        }
    }
    throw InputError(quote(text) +
                     " is not a link such as gen4x16: gen1 to gen7, and x1, x2, x4, x8 or x16");
}

void Parameters::declare(ParameterTable& table) {
    table.add({"pcie.link", "Generation and width", "gen1x1 to gen7x16",
               [this] { return ParameterValue{link.name()}; },
               [this](std::string_view text) {
                   link = LinkType::parse(text);
               }});
    table.add("pcie.max_payload", max_payload, {Bytes{128}, Bytes{4096}, true},
              "Most data in a write or completion TLP");
    table.add("pcie.max_read_request", max_read_request, {Bytes{128}, Bytes{4096}, true},
              "Most data that one read request asks for");
    table.add("pcie.completion_boundary", completion_boundary, {Bytes{64}, Bytes{4096}, true},
              "The host splits completions at each multiple of this. auto is pcie.max_payload");
    table.add("pcie.read_tags", read_tags, {1, 16384}, "Read requests outstanding at once");
    table.add("pcie.latency", latency, {Time{}, Time::us(100)},
              "One way, between the adapter's core and the root complex");
    table.add("pcie.link_overhead", link_overhead, {0, 0.9},
              "Share of the link that ACK and credit DLLPs and skip sets take. auto is 0.03, or 0 "
              "from gen6, whose flits have room for them");

    const Range<std::uint32_t> headers{1, 1 << 20};
    const Range<Bytes> data{Bytes{128}, Bytes::mib(64)};
    table.add("pcie.posted_headers", posted.headers, headers,
              "The host's credits for write TLPs. auto is enough to fill the link");
    table.add("pcie.posted_data", posted.data, data, "The same for their data");
    table.add("pcie.non_posted_headers", non_posted.headers, headers,
              "The host's credits for read requests. auto is unlimited");
    table.add("pcie.completion_headers", completion.headers, headers,
              "The adapter's credits for completion TLPs. auto is unlimited");
    table.add("pcie.completion_data", completion.data, data, "The same for their data");
}

void Parameters::validate() const {
    if (posted.data && *posted.data < max_payload) {
        throw InputError(fmt::format("pcie.posted_data: {} cannot hold one TLP of {}",
                                     to_string(*posted.data), to_string(max_payload)));
    }
    if (completion.data && *completion.data < completion_limit()) {
        throw InputError(fmt::format("pcie.completion_data: {} cannot hold one TLP of {}",
                                     to_string(*completion.data), to_string(completion_limit())));
    }
}

Rate Parameters::tlp_rate(LinkType type) const {
    const double overhead = link_overhead.value_or(type.has_flits() ? 0 : kDllpShare);
    const double rate = kLaneRates[type.generation - 1] * type.lanes * (1 - overhead);
    return Rate{static_cast<std::uint64_t>(std::llround(rate))};
}

Time Parameters::flit_time() const {
    return link.has_flits() ? tlp_rate().time_for(kTlpBytesInFlit) : Time{};
}

Bytes Parameters::completion_limit() const {
    return std::min({max_payload, max_read_request, completion_boundary.value_or(max_payload)});
}

void SwitchParameters::declare(ParameterTable& table) {
    table.add("pcie_switch.adapters", adapters, {0, 64},
              "The adapters of this many consecutive hosts share a PCIe switch. 0 is no switch");
    add_link(table, "pcie_switch.uplink", uplink, "The link that they share to host memory");
    add_link(table, "pcie_switch.gpu_link", gpu_link, "The link to each adapter's GPU");
    table.add("pcie_switch.latency", latency, {Time{}, Time::us(100)}, "From port to port");
}

}  // namespace hcasim::pcie
