// The ends of a connection, as the threads of a channel see them.
#pragma once

#include <vector>

#include "models/base/calendar/calendar.h"
#include "traces/libraries/nccl/routine.h"

namespace hcasim::traces::nccl {

/// Calls back at a later time, in the region in which it was made.
class Alarm : Pinned {
public:
    explicit Alarm(Calendar& calendar)
        : m_calendar(calendar), m_ring(calendar.event<&Alarm::ring>(this)) {}

    Time now() const { return m_calendar.now(); }
    Time last_due() const { return m_last_due; }

    /// The callback must stay where it is until then.
    void at(Time when, const Callback<>& callback) {
        m_last_due = std::max(m_last_due, when);
        m_calendar.schedule(when, m_ring, &callback);
    }

private:
    void ring(const Callback<>* callback) { (*callback)(); }

    Calendar& m_calendar;
    Event m_ring;
    Time m_last_due;
};

/// Real bytes, with their offset in the collective's buffer.
struct Piece {
    std::uint64_t offset = 0;
    std::vector<std::byte> bytes;
};

/// What goes through a connection as one message.
struct Slice {
    std::uint64_t wire_bytes() const { return Line::of(protocol).wire_bytes(bytes); }

    Protocol protocol = Protocol::simple;
    std::uint64_t bytes = 0;
    /// Empty without --payload.
    std::vector<Piece> pieces;
    /// That of its operation.
    std::uint16_t label = 0;
};

class Inlet {
public:
    /// Announces that so many more slices will be taken, or fewer if `slices` is negative.
    virtual void expect(std::int64_t /*slices*/, const Format& /*format*/) {}
    /// Whether the next slice's first flags have come, or else all of it.
    virtual bool has_begun(const Slice& slice) const = 0;
    virtual bool has_all(const Slice& slice) const = 0;
    /// Adds the next slice's bytes to those of `slice`, and frees its slot.
    virtual void take(Slice& slice) = 0;

    /// Called when has_begun() or has_all() may have become true.
    Callback<> on_data;

protected:
    ~Inlet() = default;
};

class Outlet {
public:
    /// Announces that an operation will send.
    virtual void announce() {}
    virtual bool has_room(const Format& format) const = 0;
    /// Says that the next slice's first flags have been stored.
    virtual void begin() {}
    /// Says that the slice is stored, and will have been fenced by `when`.
    virtual void publish(const Slice& slice, Time when) = 0;

    /// Called when has_room() may have become true.
    Callback<> on_room;

protected:
    ~Outlet() = default;
};

}  // namespace hcasim::traces::nccl
