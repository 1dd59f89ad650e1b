#pragma once

#include <map>

#include "models/hca/context/refusing_resource.h"
#include "models/hca/parameters.h"
#include "models/wire/packet.h"

namespace hcasim::hca {

/// Under selective recovery: request packets that came early and cannot be placed until their turn.
/// They must leave the receive buffer, or its filling would keep out the packet that they wait for.
class ReorderBuffer {
public:
    ReorderBuffer(Calendar& calendar, wire::PacketPool& pool, const Parameters& parameters)
        : m_calendar(calendar),
          m_pool(pool),
          m_parameters(parameters),
          m_slots(calendar, "reorder slots", ProbeKind::loss,
                  {parameters.core.reorder_packets, "packets", "nic.reorder_packets"}),
          m_room(calendar, "reorder buffer", ProbeKind::loss,
                 {parameters.reorder_bytes(), "bytes", "nic.reorder_buffer"}) {}

    bool has_room(std::uint32_t bytes) const {
        return has_slot() && m_bytes + bytes <= m_parameters.reorder_bytes();
    }

    void hold(const wire::Packet& packet) {
        wire::Packet*& slot = m_packets[key_of(packet.header.dest_qp, packet.header.psn)];
        if (slot != nullptr) {
            m_bytes -= slot->frame_bytes();
            m_pool.release(slot);
        }
        slot = wire::unbuffered_copy(m_pool, packet);
        m_bytes += slot->frame_bytes();
        report();
    }

    void refuse(const wire::Packet& packet) {
        (has_slot() ? m_room : m_slots).on_refused(m_calendar, packet);
    }

    void on_executed(const wire::Packet& packet) {
        m_slots.on_executed(m_calendar, packet);
        m_room.on_executed(m_calendar, packet);
    }

    wire::Packet* find(std::uint32_t qp, wire::Psn psn) const {
        return m_packets.at(key_of(qp, psn));
    }
    /// The caller owns it from here on.
    void forget(const wire::Packet& packet) {
        m_packets.erase(key_of(packet.header.dest_qp, packet.header.psn));
        m_bytes -= packet.frame_bytes();
        report();
    }

    void drop_all_of(std::uint32_t qp) {
        auto entry = m_packets.lower_bound(key_of(qp, {}));
        while (entry != m_packets.end() && entry->first.first == qp) {
            m_bytes -= entry->second->frame_bytes();
            m_pool.release(entry->second);
            entry = m_packets.erase(entry);
        }
        report();
    }

private:
    using Key = std::pair<std::uint32_t, std::uint32_t>;

    static Key key_of(std::uint32_t qp, wire::Psn psn) { return {qp, psn.value()}; }
    bool has_slot() const { return m_packets.size() < m_parameters.core.reorder_packets; }

    void report() const {
        m_slots.hold(m_calendar, m_packets.size());
        m_room.hold(m_calendar, m_bytes);
    }

    Calendar& m_calendar;
    wire::PacketPool& m_pool;
    const Parameters& m_parameters;
    std::map<Key, wire::Packet*> m_packets;
    std::uint64_t m_bytes = 0;
    RefusingResource m_slots;
    RefusingResource m_room;
};

}  // namespace hcasim::hca
