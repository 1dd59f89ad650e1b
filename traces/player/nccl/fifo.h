#pragma once

#include <array>
#include <deque>

#include "traces/player/nccl/ports.h"

namespace hcasim::traces::nccl {

/// A connection within a node: a ring of slots in GPU memory, and counters that each side writes
/// for the other. A slot is full when all the writers have filled it, and free when all the readers
/// have taken it. Only a fan has more than one of either.
class Fifo : Pinned {
public:
    /// `latency` is the time for a store to reach another GPU.
    Fifo(Alarm& alarm, Time latency, std::size_t writers, std::size_t readers);

    Outlet& writer(std::size_t number) { return m_writers[number]; }
    Inlet& reader(std::size_t number) { return m_readers[number]; }

private:
    class Writer final : public Outlet, Pinned {
    public:
        explicit Writer(Fifo& fifo) : m_fifo(fifo) {}

        bool has_room(const Format& format) const override {
            return m_written < m_fifo.m_freed + format.window;
        }
        void begin() override;
        void publish(const Slice& slice, Time when) override;

    private:
        void on_seen();

        Fifo& m_fifo;
        std::uint64_t m_written = 0;
        std::uint64_t m_seen = 0;
        Callback<> m_on_seen = Callback<>::to<&Writer::on_seen>(this);
    };

    class Reader final : public Inlet, Pinned {
    public:
        explicit Reader(Fifo& fifo) : m_fifo(fifo) {}

        bool has_begun(const Slice& slice) const override {
            return has_all(slice) || m_fifo.m_has_first_flags;
        }
        bool has_all(const Slice& /*slice*/) const override { return m_taken < m_fifo.m_filled; }
        void take(Slice& slice) override;

    private:
        void on_seen();

        Fifo& m_fifo;
        std::uint64_t m_taken = 0;
        std::uint64_t m_seen = 0;
        Callback<> m_on_seen = Callback<>::to<&Reader::on_seen>(this);
    };

    struct Slot {
        std::uint32_t writers = 0;
        std::uint32_t readers = 0;
        std::vector<Piece> pieces;
    };

    void on_first_flags();
    void wake_readers();

    Alarm& m_alarm;
    Time m_latency;
    std::deque<Writer> m_writers;
    std::deque<Reader> m_readers;
    std::array<Slot, kSteps> m_slots;
    /// The slices that the readers have seen to be whole, and that the writers have seen to be
    /// taken.
    std::uint64_t m_filled = 0;
    std::uint64_t m_freed = 0;
    /// Whether the slice after the whole ones has begun to come.
    bool m_has_first_flags = false;
    Callback<> m_on_first_flags = Callback<>::to<&Fifo::on_first_flags>(this);
};

}  // namespace hcasim::traces::nccl
