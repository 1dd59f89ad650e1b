#include "rtl_bridge/harness/transactor.h"

#include <fmt/format.h>

#include <cstring>

#include "models/base/units.h"
#include "models/kernel/kernel.h"

namespace hcasim::rtl {
namespace {

/// Enough to visit each of 65,536 slots or WQEs under the heaviest back-pressure.
constexpr std::uint64_t kPatientCycles = 2'000'000;

/// What Verilator gives a port of this width.
std::size_t storage_for(unsigned width) {
    return width > 64 ? round_up(width, 32) / 8 : std::bit_ceil(divide_up(width, 8));
}

Bits read(std::span<const std::byte> port) {
    Bits bits;
    std::memcpy(bits.data(), port.data(), port.size());
    return bits;
}

void write(std::span<std::byte> port, const Bits& bits) {
    std::memcpy(port.data(), bits.data(), port.size());
}

template <class Value>
void set_if_present(Value* pin, std::uint64_t value) {
    if (pin != nullptr) {
        *pin = static_cast<Value>(value);
    }
}

}  // namespace

Transactor::Transactor(const sc_core::sc_module_name& name, const Site& site,
                       const Contract& contract)
    : sc_module(name),
      m_site(site),
      m_contract(contract),
      m_device(site.design.make()),
      m_pins(m_device->pins()),
      m_clock(site.harness.calendar, Callback<>::to<&Transactor::tick>(this)),
      m_stalls(site.harness.seed, Stream::back_pressure,
               mix(site.host, mix(static_cast<std::uint64_t>(site.stage), site.block.size()))) {
    check_ports();
    reset();
}

void Transactor::check_ports() const {
    const auto check = [this](const char* port, std::span<std::byte> pins, const Layout* layout) {
        if (pins.size() != (layout == nullptr ? 0 : storage_for(layout->width))) {
            throw InputError(fmt::format(
                "--rtl: {} is no {}: {}", m_site.design.top, name_of(m_site.stage),
                layout == nullptr ? fmt::format("it must have no port '{}'", port)
                                  : fmt::format("'{}' must have {} bits", port, layout->width)));
        }
    };
    check("cmd", m_pins.cmd, m_contract.cmd);
    check("res", m_pins.res, m_contract.res);
    check("ask", m_pins.ask, m_contract.ask);
    check("answer", m_pins.answer, m_contract.answer);
}

void Transactor::reset() {
    try {
        m_device->reset();
    } catch (const BlockFault& fault) {
        fail(fault.what(), nullptr);
    }
}

void Transactor::fail(std::string_view cause, const Exchange* exchange) const {
    std::string text = fmt::format("{}, {} {}", when(m_site.harness.since_zero(m_next_cycle)),
                                   m_site.title(), cause);
    if (exchange != nullptr) {
        text += fmt::format("; its command{}: {}",
                            exchange->qp ? fmt::format(", for QP {}", *exchange->qp) : "",
                            m_contract.cmd->describe(exchange->beats.back()));
    }
    throw SimulationError(text);
}

// The clock

tlm::tlm_sync_enum Transactor::nb_transport_fw(Exchange& exchange, tlm::tlm_phase& /*phase*/,
                                               sc_core::sc_time& delay) {
    m_queue.push(&exchange);
    if (!exchange.awaited) {
        plan();
        return tlm::TLM_ACCEPTED;
    }
    drain();
    delay = kernel::annotation_for(m_next_cycle);
    return tlm::TLM_COMPLETED;
}

void Transactor::drain() {
    while (!m_queue.empty()) {
        cycle();
    }
    plan();
}

void Transactor::tick() {
    cycle();
    plan();
}

void Transactor::plan() {
    if (m_queue.empty() && !m_shown && *m_pins.idle != 0) {
        m_clock.cancel();
        m_last_progress = m_cycles;
    } else {
        m_clock.set(std::max(m_next_cycle, m_site.harness.calendar.now()));
    }
}

bool Transactor::lets_through() {
    const double pressure = m_site.harness.parameters.back_pressure;
    return pressure == 0 || !m_stalls.chance(pressure);
}

// One cycle

void Transactor::cycle() {
    m_next_cycle = std::max(m_next_cycle, m_site.harness.calendar.now());
    try {
        if (clock_once()) {
            deliver();
        }
        if (m_cycles - m_last_progress > kPatientCycles) {
            const char* idler = m_queue.empty() ? "become idle" : "given a result";
            throw BlockFault(fmt::format("has not {} in {} cycles",
                                         *m_pins.cmd_valid != 0 ? "taken a command" : idler,
                                         with_commas(kPatientCycles)));
        }
    } catch (const BlockFault& fault) {
        fail(fault.what(), m_queue.empty() ? nullptr : m_queue.front());
    }
}

/// Inputs change as the clock falls, and it rises half a cycle later. Returns true if that has put
/// a new result on the pins.
bool Transactor::clock_once() {
    drive();
    m_device->eval();
    if (m_pins.ask_valid != nullptr && *m_pins.ask_valid != 0 && lets_through()) {
        answer();
    }
    show(m_next_cycle);
    check_result();
    const bool takes_beat = *m_pins.cmd_valid != 0 && *m_pins.cmd_ready != 0;

    *m_pins.clk = 1;
    m_device->eval();
    show(m_next_cycle + m_site.cycle / 2);
    m_next_cycle += m_site.cycle;
    ++m_cycles;

    if (*m_pins.res_ready != 0) {
        m_shown.reset();
    }
    const bool has_result = *m_pins.res_valid != 0 && !m_shown;
    if (takes_beat) {
        end_beat();
    }
    return has_result;
}

void Transactor::drive() {
    *m_pins.clk = 0;
    *m_pins.res_ready = lets_through() ? 1 : 0;
    set_if_present(m_pins.ask_ready, 0);
    if (!m_offering && m_feeding != m_queue.tail() && lets_through()) {
        const Exchange& exchange = *m_queue.at(m_feeding);
        write(m_pins.cmd, exchange.beats[m_beat].bits);
        set_if_present(m_pins.cmd_tag, m_feeding);
        set_if_present(m_pins.now, exchange.stamp.in_ps());
        m_offering = true;
    }
    *m_pins.cmd_valid = m_offering ? 1 : 0;
}

void Transactor::answer() {
    const auto age = static_cast<std::uint8_t>(*m_pins.ask_tag - m_queue.head());
    if (age >= m_feeding - m_queue.head()) {
        throw BlockFault(fmt::format("asks with the tag {}, and holds no such command",
                                     unsigned{*m_pins.ask_tag}));
    }
    const Bits ask = read(m_pins.ask);
    write(m_pins.answer, m_queue.at(m_queue.head() + age)->answer(ask));
    *m_pins.ask_ready = 1;
    m_device->eval();
    if (*m_pins.ask_valid == 0 || read(m_pins.ask) != ask) {
        throw BlockFault("changes its ask on seeing the answer");
    }
}

void Transactor::check_result() const {
    if ((*m_pins.res_valid != 0) != m_shown.has_value() ||
        (m_shown && *m_shown != read(m_pins.res))) {
        throw BlockFault("changes res or res_valid other than at a clock edge that lets it");
    }
}

void Transactor::end_beat() {
    m_offering = false;
    m_last_progress = m_cycles;
    if (++m_beat == m_queue.at(m_feeding)->beats.size()) {
        m_beat = 0;
        ++m_feeding;
    }
}

void Transactor::deliver() {
    if (m_queue.head() == m_feeding) {
        throw BlockFault("gives a result, and holds no command");
    }
    Exchange& exchange = *m_queue.take();
    exchange.result = read(m_pins.res);
    m_shown = exchange.result;
    m_last_progress = m_cycles;

    exchange.next_deadline.reset();
    if (m_queue.head() == m_feeding) {
        const auto never = static_cast<std::uint64_t>(Time::never().in_ps());
        const std::uint64_t pin = m_pins.next_deadline == nullptr ? never : *m_pins.next_deadline;
        exchange.next_deadline = Time::ps(static_cast<std::int64_t>(std::min(pin, never)));
    }
    if (!exchange.awaited) {
        backward(exchange, tlm::BEGIN_RESP);
    }
}

void Transactor::show(Time when) {
    if (m_site.harness.waves) [[unlikely]] {
        m_site.harness.waves->sample(*m_device, when);
    }
}

}  // namespace hcasim::rtl
