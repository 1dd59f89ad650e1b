#pragma once

#include "rtl_bridge/harness/checker.h"
#include "rtl_bridge/harness/transactor.h"

namespace hcasim::rtl {

/// A stage's way to its block. In place, the block's result decides. In lockstep the model's does,
/// and the block follows with its commands back to back, to be checked as its results come out.
class Channel final : public sc_core::sc_module, kernel::Initiator<Exchange> {
public:
    /// Commands that a block in lockstep may be behind by.
    static constexpr std::size_t kMostPending = 64;

    Channel(const sc_core::sc_module_name& name, Site site, const Contract& contract);

    const Site& site() const { return m_site; }
    const Contract& contract() const { return m_contract; }
    Time now() const { return m_site.harness.calendar.now(); }
    bool lockstep() const { return m_site.harness.parameters.lockstep; }

    /// Starts an exchange, for the caller to fill in before decide().
    Exchange& begin();

    template <class Command>
    Exchange& begin(const Command& command) {
        Exchange& exchange = begin();
        exchange.beats.push_back(Codec::pack(command));
        return exchange;
    }

    /// `model` gives the model's result, and may add to the expectation. Only lockstep calls it.
    template <class Model>
    auto decide(Exchange& exchange, Model model) {
        using Result = decltype(model());
        if (!lockstep()) {
            send(exchange);
            return Codec::unpack<Result>(exchange.result);
        }
        const Result result = model();
        exchange.expected.result = Codec::pack(result);
        send(exchange);
        return result;
    }

    /// Waits for the block to catch up.
    void drain() { m_transactor.drain(); }

    /// When the latest result was out. In lockstep the model's takes no time.
    Time ready_at() const { return m_ready_at; }
    /// As the block gave it with its latest result. Never, while it is behind.
    Time next_deadline() const { return m_next_deadline; }
    /// Called when a block in lockstep has caught up.
    void on_caught_up(Callback<> callback) { m_on_caught_up = callback; }

    // These throw InputError, which names what the block lacks.
    void require(Feature feature) const;
    [[noreturn]] void refuse(std::string_view feature) const;
    /// Gives the next slot in the block's context RAM.
    std::uint16_t take_slot();

    /// Throws SimulationError unless the latest result is one that the adapter can carry out.
    void expect(bool holds, std::string_view breach) const;

    Device& device() { return m_transactor.device(); }
    BlockTotals totals() const;

private:
    tlm::tlm_sync_enum nb_transport_bw(Exchange& exchange, tlm::tlm_phase& phase,
                                       sc_core::sc_time& delay) override;
    void send(Exchange& exchange);
    void conclude(const Exchange& exchange);
    void watch_for_livelock(const Exchange& exchange);
    const Exchange& sent(std::uint64_t places_back) const;

    Site m_site;
    Contract m_contract;
    Transactor m_transactor;
    Checker m_checker;
    std::vector<Exchange> m_exchanges;
    std::uint64_t m_sent = 0;
    std::uint64_t m_concluded = 0;
    std::uint32_t m_repeats = 0;
    std::uint32_t m_slots = 0;
    Time m_ready_at;
    Time m_next_deadline = Time::never();
    Callback<> m_on_caught_up;
};

}  // namespace hcasim::rtl
