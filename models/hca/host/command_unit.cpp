#include "models/hca/host/command_unit.h"

namespace hcasim::hca {

CommandUnit::CommandUnit(const sc_core::sc_module_name& name, Core& core, const Needs& needs)
    : Stage(name, core.calendar),
      dma("command", Callback<std::uint32_t>::to<&CommandUnit::on_fetched>(this)),
      m_core(core),
      m_needs(needs),
      m_execute(core.calendar.event<&CommandUnit::execute>(this)) {
    m_handler.memory = needs.contexts.accessors();
    const link::Parameters& link = core.parameters.link;
    m_handler.info = {core.address, link.mtu,
                      static_cast<std::uint8_t>(link.framing.is_ethernet() ? HCA_LINK_ETHERNET
                                                                           : HCA_LINK_INFINIBAND)};
}

void CommandUnit::set_ring(std::uint64_t address) {
    m_ring = address;
    m_posted = 0;
    m_taken = 0;
}

void CommandUnit::ring_doorbell(std::uint32_t count) {
    if (count - m_taken <= HCA_COMMAND_RING_SIZE) {
        m_posted = count;
        fetch();
    }
}

void CommandUnit::request_reset() {
    set_ring(0);
    m_resetting = true;
    fetch();
}

std::uint64_t CommandUnit::next_address() const {
    return m_ring + std::uint64_t{m_taken % HCA_COMMAND_RING_SIZE} * HCA_COMMAND_STRIDE;
}

void CommandUnit::fetch() {
    if (m_needs.firmware) {
        m_needs.firmware->on_host_request();
        return;
    }
    if (m_resetting && !m_busy) {
        hca_destroy_all(&m_handler);
        finish_reset();
    }
    if (m_busy || !has_command()) {
        return;
    }
    m_busy = true;
    m_entry_address = next_address();
    take();
    dma.read(m_entry_address, sizeof m_entry, &m_entry);
}

void CommandUnit::on_fetched(std::uint32_t /*cookie*/) {
    m_core.calendar.schedule(m_core.calendar.now() + m_core.parameters.core.command_time,
                             m_execute);
}

void CommandUnit::execute() {
    hca_execute_command(&m_handler, &m_entry);
    dma.write(m_entry_address, sizeof m_entry, &m_entry);
    m_busy = false;
    fetch();
}

}  // namespace hcasim::hca
