#include "models/hca/host/record_reader.h"

#include <utility>

namespace hcasim::hca {

RecordReader::RecordReader(const sc_core::sc_module_name& name, Core& core, const Needs& needs)
    : Stage(name, core.calendar),
      dma("doorbell record", Callback<std::uint32_t>::to<&RecordReader::on_read>(this)),
      m_core(core),
      m_needs(needs) {}

void RecordReader::read(WorkQueue queue) {
    HostRing& ring = queue.ring();
    if (ring.layout.doorbell_record == 0) {
        return;
    }
    if (ring.record != Record::idle) {
        // The read in flight may have left before the news that this one is after.
        ring.record = Record::wanted_again;
        return;
    }
    ring.record = Record::being_read;
    ++m_core.counters.doorbell_record_reads;
    Read* next = m_reads.acquire();
    *next = {queue, ring.epoch};
    const std::uint32_t index = m_in_flight.tail();
    m_in_flight.push(next);
    dma.read(ring.layout.doorbell_record, sizeof next->count, &next->count, index, ring.function);
}

void RecordReader::on_read(std::uint32_t index) {
    m_in_flight.at(index)->done = true;
    while (!m_in_flight.empty() && m_in_flight.front()->done) {
        Read* finished = m_in_flight.take();
        deliver(*finished);
        m_reads.release(finished);
    }
}

void RecordReader::deliver(const Read& finished) {
    const WorkQueue queue = finished.queue;
    HostRing& ring = queue.ring();
    if (finished.epoch != ring.epoch) {
        // A packet that waited for this must find out that its queue has gone.
        m_needs.receiver->on_receives_fetched();
        return;
    }
    const bool again = std::exchange(ring.record, Record::idle) == Record::wanted_again;
    const bool sane = ring.ring_doorbell(finished.count);
    if (again) {
        read(queue);
    }
    QueuePair* owner = queue.qp != nullptr ? queue.qp : queue.receives->owner;
    if (!sane && owner != nullptr) {
        m_needs.supervision->fatal(*owner);
    }
    if (queue.qp != nullptr) {
        m_needs.turns->wake(*queue.qp);
        return;
    }
    m_needs.wqes->fetch_receives(*queue.receives);
    m_needs.receiver->on_receives_fetched();
}

}  // namespace hcasim::hca
