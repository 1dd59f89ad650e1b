#pragma once

#include "models/base/message_buffer.h"
#include "models/link/port.h"

namespace hcasim::bench {

/// One direction of a cable between two partitions. The sender's MPI rank packs what its port
/// sends. The receiver's has an idle copy of that port, which delivers it.
class RemoteLink final : public link::RemotePeer {
public:
    /// The link lowers `earliest` to the arrival time of whatever it packs into `buffer`.
    RemoteLink(std::uint32_t number, link::Port& sender, MessageBuffer& buffer, Time& earliest,
               wire::PacketPool& pool)
        : m_number(number),
          m_sender(sender),
          m_buffer(buffer),
          m_earliest(earliest),
          m_pool(pool) {}

    /// Delivers the packet or control frame that follows this link's number in `buffer`.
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
