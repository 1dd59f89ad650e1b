#include "memory.h"

#include <cstring>

namespace example {
namespace {

constexpr double kAccessNs = 200;

void access(Ram ram, tlm::tlm_generic_payload& payload) {
    const std::uint64_t address = payload.get_address();
    const unsigned length = payload.get_data_length();
    if (address > ram.size() || length > ram.size() - address) {
        payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
        return;
    }
    // The adapter uses neither byte enables nor streaming.
    if (payload.is_write()) {
        std::memcpy(&ram[address], payload.get_data_ptr(), length);
    } else {
        std::memcpy(payload.get_data_ptr(), &ram[address], length);
    }
    payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

}  // namespace

BlockingMemory::BlockingMemory(const sc_core::sc_module_name& name, Ram ram)
    : sc_module(name), m_ram(ram) {
    socket.register_b_transport(this, &BlockingMemory::b_transport);
}

void BlockingMemory::b_transport(tlm::tlm_generic_payload& payload, sc_core::sc_time& delay) {
    wait(delay + sc_core::sc_time(kAccessNs, sc_core::SC_NS));
    delay = sc_core::SC_ZERO_TIME;
    access(m_ram, payload);
}

HandshakeMemory::HandshakeMemory(const sc_core::sc_module_name& name, Ram ram)
    : sc_module(name), m_ram(ram) {
    socket.register_nb_transport_fw(this, &HandshakeMemory::nb_transport_fw);
    SC_HAS_PROCESS(HandshakeMemory);
    SC_THREAD(accept_requests);
    SC_THREAD(send_responses);
}

tlm::tlm_sync_enum HandshakeMemory::nb_transport_fw(tlm::tlm_generic_payload& payload,
                                                    tlm::tlm_phase& phase,
                                                    sc_core::sc_time& delay) {
    if (phase == tlm::BEGIN_REQ) {
        payload.acquire();
        m_request = &payload;
        m_request_began.notify(delay);
    } else if (phase == tlm::END_RESP) {
        m_response_ended.notify(delay);
    }
    return tlm::TLM_ACCEPTED;
}

void HandshakeMemory::accept_requests() {
    while (true) {
        wait(m_request_began);
        if (m_queue.num_free() == 0) {
            ++m_held_back;
        }
        m_queue.write(m_request);
        tlm::tlm_phase phase = tlm::END_REQ;
        sc_core::sc_time delay;
        socket->nb_transport_bw(*m_request, phase, delay);
    }
}

void HandshakeMemory::send_responses() {
    while (true) {
        tlm::tlm_generic_payload* payload = nullptr;
        m_queue.read(payload);
        wait(kAccessNs, sc_core::SC_NS);
        access(m_ram, *payload);
        tlm::tlm_phase phase = tlm::BEGIN_RESP;
        sc_core::sc_time delay;
        if (socket->nb_transport_bw(*payload, phase, delay) == tlm::TLM_ACCEPTED) {
            wait(m_response_ended);
        } else {
            wait(delay);
        }
        payload->release();
    }
}

}  // namespace example
