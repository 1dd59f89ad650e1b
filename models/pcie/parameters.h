#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::pcie {

/// A link's generation and width.
struct LinkType {
    std::uint32_t generation = 5;
    std::uint32_t lanes = 16;

    /// Parses text such as `gen4x16`. Throws InputError.
    static LinkType parse(std::string_view text);
    std::string name() const;

    bool has_flits() const { return generation >= 6; }
    // A TLP's header, with a 64-bit address in a request. Without flits, each TLP also has its own
    // framing, sequence number and LCRC.
    std::uint32_t request_overhead() const { return has_flits() ? 16 : 24; }
    std::uint32_t completion_overhead() const { return has_flits() ? 12 : 20; }
};

/// A receiver's buffer for one class of TLP.
struct CreditLimits {
    std::optional<std::uint32_t> headers;
    std::optional<Bytes> data;
};

/// Of a link straight to the processor. A small read then takes 550 ns, as on a Xeon E5.
constexpr Time kBareLatency = Time::ns(200);

struct Parameters {
    LinkType link;
    Bytes max_payload{256};
    Bytes max_read_request{512};
    std::optional<Bytes> completion_boundary;
    std::uint32_t read_tags = 256;
    /// Fitted: hosts with a ConnectX-6 take 1.55 to 1.9 us for a small write through a switch.
    Time latency = Time::ns(450);
    std::optional<double> link_overhead;
    CreditLimits posted;
    CreditLimits non_posted;
    CreditLimits completion;

    void declare(ParameterTable& table);
    /// Throws InputError if some TLP could never get its credits.
    void validate() const;

    /// The rate left for TLPs in each direction of a link, after line coding and DLLPs.
    Rate tlp_rate(LinkType type) const;
    Rate tlp_rate() const { return tlp_rate(link); }
    /// The time that a flit takes on the link, or 0 if there are none.
    Time flit_time() const;
    /// The size at each multiple of which completions are split.
    Bytes completion_limit() const;
};

struct SwitchParameters {
    /// How many adapters share a PCIe switch, or 0 for no switch.
    std::uint32_t adapters = 0;
    std::optional<LinkType> uplink;
    std::optional<LinkType> gpu_link;
    /// The latency from port to port. The default is an assumption.
    Time latency = Time::ns(150);

    void declare(ParameterTable& table);
};

/// The TLPs of a transfer that is cut at each multiple of `limit`, a power of two.
constexpr std::uint32_t tlp_count(std::uint64_t address, std::uint32_t length, Bytes limit) {
    const auto skew = static_cast<std::uint32_t>(address & (limit.count() - 1));
    return (skew + length + limit.count32() - 1) >> std::countr_zero(limit.count32());
}

/// A transfer's bytes on the link, in whole double words, with `overhead` for each TLP.
constexpr std::uint32_t link_bytes(std::uint64_t address, std::uint32_t length, Bytes max_payload,
                                   std::uint32_t overhead) {
    const auto padded = static_cast<std::uint32_t>(round_up(address % 4 + length, 4));
    return padded + overhead * tlp_count(address, length, max_payload);
}

}  // namespace hcasim::pcie
