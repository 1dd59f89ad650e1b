#include "models/hca/embedded/controller.h"

#include <fmt/format.h>

namespace hcasim::hca::embedded {
namespace {

std::string why_refused(const abi::Register* entry, cpu::Access access) {
    const std::string_view what = access.writes ? "a write to" : "a read of";
    if (entry == nullptr) {
        const bool is_among_registers = access.address - HCA_DEVICE_BASE < HCA_DEVICE_BYTES;
        const auto* const after = std::ranges::upper_bound(abi::kCoreRegisters, access.address, {},
                                                           &abi::Register::address);
        return fmt::format("{} {:#010x}, where nothing is mapped{}", what, access.address,
                           is_among_registers ? fmt::format(" (the register before it is {})",
                                                            std::prev(after)->name)
                                              : "");
    }
    if (!(access.writes ? entry->is_writable() : entry->is_readable())) {
        return fmt::format("{} {}, which is {}-only", what, entry->name,
                           access.writes ? "read" : "write");
    }
    return access.bytes == entry->bytes
               ? ""
               : fmt::format("{} part of {}, which takes only whole words", what, entry->name);
}

}  // namespace

Controller::Controller(const sc_core::sc_module_name& name, Core& core, const Needs& needs,
                       const cpu::Image& image)
    : sc_module(name),
      m_processor("processor", core.calendar, *this,
                  {core.parameters.cpu, image, kRom, kSram,
                   fmt::format("host{}'s firmware", core.address)}),
      m_system(core, needs.port, m_registers, m_processor),
      m_host(m_registers, m_processor.memory(), needs.commands, needs.notices,
             Callback<>::to<&Controller::review_interrupts>(this)),
      m_contexts(m_registers, m_processor.memory(), needs.commands.handler()),
      m_congestion(core, m_registers, needs.contexts, needs.throttles, needs.port) {}

std::optional<std::uint32_t> Controller::peek(std::uint32_t address) const {
    const abi::Register* entry = abi::find_register(abi::kCoreRegisters, address);
    if (entry == nullptr || !entry->is_readable()) {
        return std::nullopt;
    }
    for (const Block* block : m_blocks) {
        if (const std::optional<std::uint32_t> value =
                block->read(static_cast<hca_core_register>(entry->address))) {
            return value;
        }
    }
    return entry->address == HCA_IRQ_PENDING ? pending() : m_registers[entry->address];
}

std::string Controller::access(cpu::Access access, std::uint32_t& value) {
    const abi::Register* entry = abi::find_register(abi::kCoreRegisters, access.address);
    if (std::string why = why_refused(entry, access); entry == nullptr || !why.empty()) {
        return why;
    }
    value = access.writes ? value : peek(access.address).value_or(0);
    if (on_access) {
        on_access(*entry, access.writes, value);
    }
    if (!access.writes) {
        return "";
    }
    m_registers[access.address] = value;
    try {
        for (Block* block : m_blocks) {
            block->write(static_cast<hca_core_register>(access.address), value);
        }
    } catch (const Mistake& mistake) {
        return fmt::format("a write of {:#x} to {}, but {}", value, entry->name, mistake.what());
    }
    review_interrupts();
    return "";
}

void Controller::on_event(hca_event event, std::uint32_t number) {
    m_host.add_event(event, number);
    review_interrupts();
}

void Controller::on_congestion_event(hca_core_value event, std::uint32_t qp, Time round_trip) {
    m_congestion.add_event(event, qp, round_trip);
    review_interrupts();
}

std::uint32_t Controller::pending() const {
    std::uint32_t bits = 0;
    for (const Block* block : m_blocks) {
        bits |= block->pending();
    }
    return bits;
}

void Controller::review_interrupts() {
    m_processor.set_interrupt(cpu::kExternalInterrupt,
                              (pending() & m_registers[HCA_IRQ_ENABLE]) != 0);
}

std::string Controller::diagnosis() const {
    std::string text = m_processor.whereabouts();
    for (const abi::RegisterValue& bit : abi::kCoreValues) {
        if (bit.address == HCA_IRQ_PENDING && bit.value != HCA_IRQ_DMA_IDLE &&
            (pending() & bit.value) != 0) {
            const bool is_enabled = (m_registers[HCA_IRQ_ENABLE] & bit.value) != 0;
            text += fmt::format("; {} is pending{}", bit.name,
                                is_enabled ? "" : ", and not set in IRQ_ENABLE");
        }
    }
    return text + (m_registers[HCA_PORT_ENABLE] == 0 ? "; PORT_ENABLE is 0" : "");
}

}  // namespace hcasim::hca::embedded
