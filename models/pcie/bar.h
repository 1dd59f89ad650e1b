#pragma once

#include <optional>
#include <vector>

#include "models/kernel/input.h"
#include "models/kernel/output.h"
#include "models/pcie/channel.h"
#include "models/pcie/parameters.h"

namespace hcasim::pcie {

struct RegisterWrite {
    std::uint32_t offset = 0;
    /// The first eight bytes.
    std::uint64_t value = 0;
    /// All the bytes of a longer write.
    std::vector<std::byte> block;
};

/// The device's 64-bit registers, as far as the link must know them.
class RegisterMap {
public:
    /// The most bytes that one write at this offset may have. 0 if there is nothing to write.
    virtual std::uint32_t write_limit(std::uint64_t offset) const = 0;
    virtual std::optional<std::uint64_t> read(std::uint64_t offset) const = 0;

protected:
    ~RegisterMap() = default;
};

/// Takes the host's register accesses across the link, as a target of the TLM-2.0 base protocol.
class Bar final : public tlm::tlm_fw_transport_if<> {
public:
    Bar(Calendar& calendar, const RegisterMap& registers, Channel& downstream,
        const Parameters& parameters);

    kernel::Output<RegisterWrite> writes;

    void add_latency(Time more) { m_latency += more; }

private:
    void b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) override;
    tlm::tlm_sync_enum nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    bool get_direct_mem_ptr(tlm::tlm_generic_payload& payload, tlm::tlm_dmi& dmi) override;
    unsigned transport_dbg(tlm::tlm_generic_payload& payload) override;

    tlm::tlm_response_status access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay);
    tlm::tlm_response_status write(const tlm::tlm_generic_payload& payload, Time when);
    tlm::tlm_response_status fetch(tlm::tlm_generic_payload& payload) const;
    Time send(Time when, std::uint32_t bytes);
    void deliver();

    Calendar& m_calendar;
    const RegisterMap& m_registers;
    Channel& m_downstream;
    LinkType m_type;
    Time m_latency;
    Time m_free_at;
    Ring<RegisterWrite> m_in_flight;
    Event m_deliver;
    Probe m_probe;
};

}  // namespace hcasim::pcie

template <>
std::string hcasim::kernel::describe(const pcie::RegisterWrite& item);
