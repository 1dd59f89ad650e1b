#pragma once

#include <map>

#include "models/hca/context/refusing_resource.h"
#include "models/wire/packet.h"

namespace hcasim::hca {

/// Under selective recovery: request packets that came early and cannot be placed until their turn.
/// They must leave the receive buffer, or its filling would keep out the packet that they wait for.
class ReorderBuffer {
public:
    ReorderBuffer(Calendar& calendar, wire::PacketPool& pool, std::uint32_t capacity)
        : m_calendar(calendar),
          m_pool(pool),
          m_capacity(capacity),
          m_room(calendar, "reorder buffer", ProbeKind::loss,
                 {capacity, "packets", "nic.reorder_packets"}) {}

    bool has_room() const { return m_packets.size() < m_capacity; }

    void hold(const wire::Packet& packet) {
        wire::Packet*& slot = m_packets[key_of(packet.header.dest_qp, packet.header.psn)];
        if (slot != nullptr) {
            m_pool.release(slot);
        }
        slot = wire::unbuffered_copy(m_pool, packet);
        m_room.hold(m_calendar, m_packets.size());
    }

    void refuse(const wire::Packet& packet) { m_room.on_refused(m_calendar, packet); }
    void on_executed(const wire::Packet& packet) { m_room.on_executed(m_calendar, packet); }

    wire::Packet* find(std::uint32_t qp, wire::Psn psn) const {
        return m_packets.at(key_of(qp, psn));
    }
    /// The caller owns it from here on.
    void forget(const wire::Packet& packet) {
        m_packets.erase(key_of(packet.header.dest_qp, packet.header.psn));
        m_room.hold(m_calendar, m_packets.size());
    }

    void drop_all_of(std::uint32_t qp) {
        auto entry = m_packets.lower_bound(key_of(qp, {}));
        while (entry != m_packets.end() && entry->first.first == qp) {
            m_pool.release(entry->second);
            entry = m_packets.erase(entry);
        }
        m_room.hold(m_calendar, m_packets.size());
    }

private:
    using Key = std::pair<std::uint32_t, std::uint32_t>;

    static Key key_of(std::uint32_t qp, wire::Psn psn) { return {qp, psn.value()}; }

    Calendar& m_calendar;
    wire::PacketPool& m_pool;
    std::uint32_t m_capacity;
    std::map<Key, wire::Packet*> m_packets;
    RefusingResource m_room;
};

}  // namespace hcasim::hca
