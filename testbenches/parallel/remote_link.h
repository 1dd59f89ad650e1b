#pragma once

#include "models/base/message_buffer.h"
#include "models/link/port.h"

namespace hcasim::bench {

/// One direction of a cable that is cut. The sender's process packs what its port sends. The other
/// has an idle copy of that port, which delivers it.
class RemoteLink final : public link::RemotePeer {
public:
    /// `earliest` is kept no later than any arrival that has been packed.
    RemoteLink(std::uint32_t number, link::Port& sender, MessageBuffer& buffer, Time& earliest,
               wire::PacketPool& pool)
        : m_number(number),
          m_sender(sender),
          m_buffer(buffer),
          m_earliest(earliest),
          m_pool(pool) {}

    /// What follows its number.
    void unpack(MessageBuffer& buffer) {
        const auto arrival = buffer.next<Time>();
        if (!buffer.next<bool>()) {
            m_sender.deliver(arrival, buffer.next<link::ControlFrame>());
            return;
        }
        wire::Packet* packet = m_pool.acquire();
        packet->visit([&buffer](auto&... fields) { buffer.take(fields...); });
        m_sender.deliver(arrival, packet);
    }

private:
    void carry(Time arrival, wire::Packet* packet) override {
        m_earliest = std::min(m_earliest, arrival);
        m_buffer.put(m_number, arrival, true);
        packet->visit([this](const auto&... fields) { m_buffer.put(fields...); });
        m_pool.release(packet);
    }

    void carry(Time arrival, link::ControlFrame frame) override {
        m_earliest = std::min(m_earliest, arrival);
        m_buffer.put(m_number, arrival, false, frame);
    }

    std::uint32_t m_number;
    link::Port& m_sender;
    MessageBuffer& m_buffer;
    Time& m_earliest;
    wire::PacketPool& m_pool;
};

}  // namespace hcasim::bench
