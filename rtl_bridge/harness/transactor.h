#pragma once

#include "models/base/calendar/timer.h"
#include "models/base/random.h"
#include "models/base/ring.h"
#include "models/kernel/link_ends.h"
#include "rtl_bridge/harness/exchange.h"
#include "rtl_bridge/harness/site.h"

namespace hcasim::rtl {

/// Turns the Exchanges that it is sent into cycles on a block's pins. The clock runs only while a
/// command is waiting or the block is not idle.
///
/// An awaited Exchange completes in the call, which runs the clock ahead of the calendar and
/// annotates the delay. Any other joins a queue, and its result comes on the backward path.
class Transactor final : public sc_core::sc_module, public kernel::Target<Exchange> {
public:
    /// Throws InputError if the module's ports do not fit the contract.
    Transactor(const sc_core::sc_module_name& name, const Site& site, const Contract& contract);

    /// Runs the clock ahead until every result is out.
    void drain();
    /// The cause is the block's doing. Throws SimulationError, with the time and the command.
    [[noreturn]] void fail(std::string_view cause, const Exchange* exchange) const;

    Device& device() { return *m_device; }
    std::uint64_t cycles() const { return m_cycles; }

private:
    tlm::tlm_sync_enum nb_transport_fw(Exchange& exchange, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void check_ports() const;
    void reset();
    void tick();
    void plan();
    bool lets_through();

    void cycle();
    bool clock_once();
    void drive();
    void answer();
    void check_result() const;
    void end_beat();
    void deliver();
    void show(Time when);

    const Site& m_site;
    Contract m_contract;
    std::unique_ptr<Device> m_device;
    Pins m_pins;
    Timer m_clock;
    Random m_stalls;

    /// Those without a result. The low bits of an index are its tag.
    Ring<Exchange*> m_queue;
    /// The first that the block has not taken whole.
    std::uint32_t m_feeding = 0;
    std::size_t m_beat = 0;
    bool m_offering = false;
    /// A result that has been delivered, and is on the pins until the block sees `res_ready`.
    std::optional<Bits> m_shown;

    Time m_next_cycle;
    std::uint64_t m_cycles = 0;
    std::uint64_t m_last_progress = 0;
};

}  // namespace hcasim::rtl
