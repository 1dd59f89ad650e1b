#include "traces/player/nccl/fifo.h"

#include "models/base/byte_sum.h"

namespace hcasim::traces::nccl {
namespace {

/// Adds the part of `source` that lies within `target`.
void add_overlap(const Piece& source, Piece& target) {
    const std::uint64_t first = std::max(source.offset, target.offset);
    if (first - source.offset < source.bytes.size() &&
        first - target.offset < target.bytes.size()) {
        add_bytes(std::span(source.bytes).subspan(first - source.offset),
                  std::span(target.bytes).subspan(first - target.offset));
    }
}

}  // namespace

Fifo::Fifo(Alarm& alarm, Time latency, std::size_t writers, std::size_t readers)
    : m_alarm(alarm), m_latency(latency) {
    while (m_writers.size() < writers) {
        m_writers.emplace_back(*this);
    }
    while (m_readers.size() < readers) {
        m_readers.emplace_back(*this);
    }
}

void Fifo::wake_readers() {
    for (const Reader& reader : m_readers) {
        reader.on_data();
    }
}

void Fifo::on_first_flags() {
    m_has_first_flags = true;
    wake_readers();
}

void Fifo::Writer::begin() {
    m_fifo.m_alarm.at(m_fifo.m_alarm.now() + m_fifo.m_latency, m_fifo.m_on_first_flags);
}

void Fifo::Writer::publish(const Slice& slice, Time when) {
    std::vector<Piece>& pieces = m_fifo.m_slots[m_written++ % kSteps].pieces;
    pieces.insert(pieces.end(), slice.pieces.begin(), slice.pieces.end());
    m_fifo.m_alarm.at(when + m_fifo.m_latency, m_on_seen);
}

void Fifo::Writer::on_seen() {
    Slot& slot = m_fifo.m_slots[m_seen++ % kSteps];
    if (++slot.writers == m_fifo.m_writers.size()) {
        slot.writers = 0;
        ++m_fifo.m_filled;
        m_fifo.m_has_first_flags = false;
        m_fifo.wake_readers();
    }
}

void Fifo::Reader::take(Slice& slice) {
    for (const Piece& source : m_fifo.m_slots[m_taken % kSteps].pieces) {
        for (Piece& target : slice.pieces) {
            add_overlap(source, target);
        }
    }
    ++m_taken;
    m_fifo.m_alarm.at(m_fifo.m_alarm.now() + m_fifo.m_latency, m_on_seen);
}

void Fifo::Reader::on_seen() {
    Slot& slot = m_fifo.m_slots[m_seen++ % kSteps];
    if (++slot.readers == m_fifo.m_readers.size()) {
        slot.readers = 0;
        slot.pieces.clear();
        ++m_fifo.m_freed;
        for (const Writer& writer : m_fifo.m_writers) {
            writer.on_room();
        }
    }
}

}  // namespace hcasim::traces::nccl
