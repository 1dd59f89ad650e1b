#include "models/pcie/bar.h"

#include <fmt/format.h>

#include <cstring>
#include <span>

#include "models/kernel/kernel.h"
#include "models/pcie/plain_payload.h"

namespace hcasim::pcie {
namespace {

constexpr std::uint32_t kRegisterBytes = sizeof(std::uint64_t);
/// A CPU sends each write-combining buffer as a TLP of its own.
constexpr Bytes kCombiningBuffer{64};

}  // namespace

Bar::Bar(Calendar& calendar, const RegisterMap& registers, Channel& downstream,
         const Parameters& parameters)
    : m_calendar(calendar),
      m_registers(registers),
      m_downstream(downstream),
      m_type(parameters.link),
      m_latency(parameters.latency),
      m_deliver(calendar.event<&Bar::deliver>(this)),
      m_probe(calendar.profiler().add("PCIe: doorbell write", ProbeKind::delay)) {}

void Bar::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    payload.set_response_status(access(payload, delay));
}

tlm::tlm_sync_enum Bar::nb_transport_fw(tlm::tlm_generic_payload& payload, tlm::tlm_phase& phase,
                                        sc_core::sc_time& delay) {
    if (phase != tlm::BEGIN_REQ) {
        return tlm::TLM_ACCEPTED;
    }
    b_transport(payload, delay);
    return tlm::TLM_COMPLETED;
}

bool Bar::get_direct_mem_ptr(tlm::tlm_generic_payload& /*payload*/, tlm::tlm_dmi& dmi) {
    // The whole address range, with no access.
    dmi.init();
    return false;
}

unsigned Bar::transport_dbg(tlm::tlm_generic_payload& payload) {
    // Every write has side effects, which a debugger's must not.
    return payload.is_read() && fetch(payload) == tlm::TLM_OK_RESPONSE ? kRegisterBytes : 0;
}

tlm::tlm_response_status Bar::access(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    if (const tlm::tlm_response_status form = check_plain(payload); form != tlm::TLM_OK_RESPONSE) {
        return form;
    }
    const Time when = kernel::annotated_time(m_calendar, delay);
    if (payload.is_write()) {
        return write(payload, when);
    }
    if (!payload.is_read()) {
        return tlm::TLM_OK_RESPONSE;
    }
    const tlm::tlm_response_status status = fetch(payload);
    if (status == tlm::TLM_OK_RESPONSE) {
        const Time back =
            m_downstream.rate().time_for(m_type.completion_overhead() + kRegisterBytes);
        delay = kernel::annotation_for(send(when, m_type.request_overhead()) + back + m_latency);
    }
    return status;
}

tlm::tlm_response_status Bar::write(const tlm::tlm_generic_payload& payload, Time when) {
    const std::uint32_t length = payload.get_data_length();
    const std::uint32_t limit = m_registers.write_limit(payload.get_address());
    if (limit == 0) {
        return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    }
    if (length == 0 || length % kRegisterBytes != 0 || length > limit) {
        return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    const auto bytes = std::as_bytes(std::span(payload.get_data_ptr(), length));
    RegisterWrite& posted = m_in_flight.push();
    posted.offset = static_cast<std::uint32_t>(payload.get_address());
    std::memcpy(&posted.value, bytes.data(), kRegisterBytes);
    posted.block.assign(bytes.begin(), length > kRegisterBytes ? bytes.end() : bytes.begin());

    const Time arrival =
        send(when, link_bytes(posted.offset, length, kCombiningBuffer, m_type.request_overhead()));
    m_calendar.profiler().leg(m_probe, arrival);
    m_calendar.schedule(arrival, m_deliver);
    return tlm::TLM_OK_RESPONSE;
}

tlm::tlm_response_status Bar::fetch(tlm::tlm_generic_payload& payload) const {
    if (payload.get_data_length() != kRegisterBytes) {
        return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    const std::optional<std::uint64_t> held = m_registers.read(payload.get_address());
    if (!held) {
        return tlm::TLM_ADDRESS_ERROR_RESPONSE;
    }
    std::memcpy(payload.get_data_ptr(), &*held, kRegisterBytes);
    return tlm::TLM_OK_RESPONSE;
}

/// Returns when the TLPs have reached the device. They pass queued completions, and delay them.
Time Bar::send(Time when, std::uint32_t bytes) {
    m_free_at = std::max(m_free_at, when) + m_downstream.interpose(when, bytes);
    return m_downstream.end_of_flit(m_free_at) + m_latency;
}

void Bar::deliver() {
    writes.send(m_in_flight.take());
}

}  // namespace hcasim::pcie

template <>
std::string hcasim::kernel::describe(const pcie::RegisterWrite& item) {
    return fmt::format("{:#x} for register {:#x}", item.value, item.offset);
}
