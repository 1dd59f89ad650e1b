#include "cpu.h"

#include <stdexcept>

namespace example {

Cpu::Cpu(const sc_core::sc_module_name& name, Ram ram, bool blocking, Program program)
    : sc_module(name), m_ram(ram), m_blocking(blocking), m_program(std::move(program)) {
    SC_HAS_PROCESS(Cpu);
    SC_THREAD(run);
}

void Cpu::run() {
    m_program(*this);
    m_finished = true;
}

std::uint64_t Cpu::read_register(std::uint64_t offset) {
    transport(tlm::TLM_READ_COMMAND, offset);
    return m_data;
}

void Cpu::write_register(std::uint64_t offset, std::uint64_t value) {
    m_data = value;
    transport(tlm::TLM_WRITE_COMMAND, offset);
}

void Cpu::transport(tlm::tlm_command command, std::uint64_t offset) {
    m_payload.acquire();
    m_payload.set_command(command);
    m_payload.set_address(offset);
    m_payload.set_data_ptr(reinterpret_cast<unsigned char*>(&m_data));
    m_payload.set_data_length(sizeof m_data);
    m_payload.set_streaming_width(sizeof m_data);
    m_payload.set_dmi_allowed(false);
    m_payload.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);

    sc_core::sc_time delay;
    tlm::tlm_phase phase = tlm::BEGIN_REQ;
    if (m_blocking) {
        socket->b_transport(m_payload, delay);
    } else if (socket->nb_transport_fw(m_payload, phase, delay) != tlm::TLM_COMPLETED) {
        throw std::logic_error("the BAR completes every access at once");
    }
    if (!m_payload.is_response_ok()) {
        throw std::runtime_error(m_payload.get_response_string());
    }
    m_payload.release();
    wait(delay);
}

}  // namespace example
