// TLM extensions of a DMA's generic payload. A target may ignore all of them.
#pragma once

#include <cstdint>
#include <tlm>

namespace hcasim::pcie {

/// Nobody will look at this transaction's bytes, so the target need not move them. Its data
/// pointer is valid all the same.
class TimingOnly : public tlm::tlm_extension<TimingOnly> {
public:
    tlm::tlm_extension_base* clone() const override { return new TimingOnly; }
    void copy_from(const tlm::tlm_extension_base& /*other*/) override {}
};

struct BurstAttributes {
    std::uint16_t tlps = 1;
    /// Whether the burst is a write that may pass earlier writes.
    bool relaxed_ordering = false;
    /// Whether a PCIe switch took the burst to a GPU's memory, bypassing the root complex.
    bool peer_to_peer = false;
    /// The requester. A target that ignores it lets all functions reach the same memory.
    std::uint8_t function = 0;
};

/// The TLPs that the transaction stands for.
class Burst : public tlm::tlm_extension<Burst> {
public:
    tlm::tlm_extension_base* clone() const override { return new Burst(*this); }

    void copy_from(const tlm::tlm_extension_base& other) override {
        attributes = static_cast<const Burst&>(other).attributes;
    }

    BurstAttributes attributes;
};

}  // namespace hcasim::pcie
