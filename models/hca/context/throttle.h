#pragma once

#include "models/base/calendar/timer.h"
#include "models/congestion/reaction.h"
#include "models/hca/common/core.h"
#include "models/hca/common/firmware_hooks.h"

namespace hcasim::hca {

/// A QP's congestion control, as sender and as receiver. It holds the QP back through the
/// scheduler's rate limit, and by a window.
class Throttle : Pinned {
public:
    struct Needs {
        Link<Turns> turns;
        Link<NetworkPort> port;
        Link<FirmwareHooks> firmware;
    };

    Throttle(Core& core, const Needs& needs, QueuePair& qp);

    void reset();

    // As sender
    void start();
    void on_notification();
    void on_acknowledgement(const wire::Packet& acknowledgement);
    void on_sent(std::uint32_t bytes);

    // For --fast, whose flows take the state over and give it back. Null is a QP never held back.
    std::unique_ptr<congestion::Reaction> copy_of_state() const;
    void resume_from(std::unique_ptr<congestion::Reaction> state);

    // For firmware, once that has taken over
    void set_rate(std::optional<Rate> rate);
    void set_timer(Time deadline) { m_timer.set(deadline); }
    std::array<std::uint32_t, 5> notes{};

    // As receiver
    /// Whether a marked packet is to draw a notification now.
    bool may_notify();
    void note_request(const wire::Packet& request);
    void echo_into(wire::Packet& acknowledgement) const;

private:
    bool is_programmed() const;
    congestion::Reaction& reaction();
    void on_deadline();
    void apply();

    Core& m_core;
    const Needs& m_needs;
    QueuePair& m_qp;
    std::unique_ptr<congestion::Reaction> m_reaction;
    Timer m_timer;

    Time m_notification_interval;
    Time m_next_notification;
    Time m_stamp;
    wire::Hops m_hops;
};

/// Gives a QP its Throttle when it first needs one.
class Throttles : Pinned {
public:
    Throttles(Core& core, const Throttle::Needs& needs) : m_core(core), m_needs(needs) {}

    Throttle& of(QueuePair& qp);

private:
    Core& m_core;
    Throttle::Needs m_needs;
};

}  // namespace hcasim::hca
