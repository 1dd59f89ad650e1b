#pragma once

#include "models/hca/context_caches.h"
#include "models/kernel/stage.h"

namespace hcasim::hca {

/// A stage's way out, where items wait in order for the contexts that they need. Several wait at
/// once, so that their misses overlap.
template <class Item>
class Gate : Pinned {
public:
    Gate(const char* name, const ContextCaches& caches, std::uint32_t depth,
         Callback<> on_unblocked)
        : m_output(name, Callback<>::to<&Gate::release>(this)),
          m_caches(caches),
          m_depth(depth),
          m_on_unblocked(on_unblocked) {}

    kernel::Output<Item>& output() { return m_output; }
    /// As for kernel::Output, the owner then takes on no new work.
    bool blocked() const { return m_output.blocked() || m_waiting.size() >= m_depth; }

    void send(const Item& item, Ticket ticket = 0) {
        if (m_waiting.empty() && m_caches.done(ticket)) [[likely]] {
            m_output.send(item);
        } else {
            m_waiting.push({ticket, item});
        }
    }

    /// Call it when the caches have made progress.
    void release() {
        while (!m_waiting.empty() && m_caches.done(m_waiting.front().ticket) &&
               !m_output.blocked()) {
            m_output.send(m_waiting.take().item);
        }
        if (!blocked()) {
            m_on_unblocked();
        }
    }

private:
    struct Waiting {
        Ticket ticket;
        Item item;
    };

    kernel::Output<Item> m_output;
    Ring<Waiting> m_waiting;
    const ContextCaches& m_caches;
    std::uint32_t m_depth;
    Callback<> m_on_unblocked;
};

/// If a stand-in has just decided for this half of a QP, what follows from that leaves by `output`
/// only when the decision is out. The `inputs` take nothing new until then.
template <class Seat, class Item, class... Inputs>
void await_stand_in(const Seat& seat, kernel::Output<Item>& output, Inputs&... inputs) {
    if (seat.stand_in() != nullptr) [[unlikely]] {
        const Time ready = seat.stand_in()->ready_at();
        output.hold_until(ready);
        (inputs.hold_until(ready, Probe::stand_in), ...);
    }
}

}  // namespace hcasim::hca
