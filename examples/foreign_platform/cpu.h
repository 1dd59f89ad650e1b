#pragma once

#include <tlm_utils/simple_initiator_socket.h>

#include <cstring>
#include <functional>

#include "memory.h"

namespace example {

/// The platform's processor: a thread that runs a program. It reaches memory directly, as it would
/// through DMI, and the adapter's registers through its socket.
class Cpu final : public sc_core::sc_module, tlm::tlm_mm_interface {
public:
    using Program = std::function<void(Cpu&)>;

    Cpu(const sc_core::sc_module_name& name, Ram ram, bool blocking, Program program);

    tlm_utils::simple_initiator_socket<Cpu> socket{"socket"};

    std::uint64_t read_register(std::uint64_t offset);
    void write_register(std::uint64_t offset, std::uint64_t value);

    template <class Value>
    Value load(std::uint64_t address) {
        // So that polling lets time pass.
        wait(20, sc_core::SC_NS);
        Value value;
        std::memcpy(&value, &m_ram[address], sizeof value);
        return value;
    }

    template <class Value>
    void store(std::uint64_t address, const Value& value) {
        std::memcpy(&m_ram[address], &value, sizeof value);
    }

    bool finished() const { return m_finished; }

private:
    void run();
    void transport(tlm::tlm_command command, std::uint64_t offset);
    void free(tlm::tlm_generic_payload* payload) override { payload->reset(); }

    Ram m_ram;
    bool m_blocking;
    Program m_program;
    bool m_finished = false;
    tlm::tlm_generic_payload m_payload{this};
    std::uint64_t m_data = 0;
};

}  // namespace example
