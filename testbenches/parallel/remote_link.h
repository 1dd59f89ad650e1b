#pragma once

#include "models/base/message_buffer.h"
#include "models/link/port.h"

namespace hcasim::bench {

/// One direction of a cable that is cut. The sender's process packs what its port sends. The other
/// has an idle copy of that port, which delivers it.
class Crossing final : public link::Border {
public:
    /// `earliest` is kept no later than any arrival that has been packed.
    Crossing(std::uint32_t number, link::Port& sender, Parcel& parcel, Time& earliest,
             wire::PacketPool& pool)
        : m_number(number),
          m_sender(sender),
          m_parcel(parcel),
          m_earliest(earliest),
          m_pool(pool) {}

    /// What follows its number.
    void unpack(Parcel& parcel) {
        const auto arrival = parcel.next<Time>();
        if (!parcel.next<bool>()) {
            m_sender.deliver(arrival, parcel.next<link::ControlFrame>());
            return;
        }
        wire::Packet* packet = m_pool.acquire();
        packet->visit([&parcel](auto&... fields) { parcel.take(fields...); });
        m_sender.deliver(arrival, packet);
    }

private:
    void carry(Time arrival, wire::Packet* packet) override {
        m_earliest = std::min(m_earliest, arrival);
        m_parcel.put(m_number, arrival, true);
        packet->visit([this](const auto&... fields) { m_parcel.put(fields...); });
        m_pool.release(packet);
    }

    void carry(Time arrival, link::ControlFrame frame) override {
        m_earliest = std::min(m_earliest, arrival);
        m_parcel.put(m_number, arrival, false, frame);
    }

    std::uint32_t m_number;
    link::Port& m_sender;
    Parcel& m_parcel;
    Time& m_earliest;
    wire::PacketPool& m_pool;
};

}  // namespace hcasim::bench
