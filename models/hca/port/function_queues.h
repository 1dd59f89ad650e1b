#pragma once

#include "models/hca/common/core.h"
#include "models/hca/common/fair_shares.h"

namespace hcasim::hca {

/// Holds each function's outgoing packets until their port is nearly free, and then lets them go by
/// the functions' shares. So none waits behind another's whole transmit buffer.
class FunctionQueues : Pinned {
public:
    FunctionQueues(const Core& core, Callback<wire::Packet*> send);

    void add(wire::Packet* packet);
    /// A packet that was added has left its port.
    void on_sent(wire::Receipt receipt);

private:
    /// One lane of a port, or of all of them together.
    struct Way {
        FairShares shares;
        std::vector<wire::PacketQueue> lines;
        /// How many more packets the ports may have.
        std::uint32_t room = 0;
        bool is_sending = false;
    };

    Way& way_of(wire::Receipt receipt);
    void send_from(Way& way);

    std::uint32_t m_outlets;
    Callback<wire::Packet*> m_send;
    std::vector<Way> m_ways;
};

}  // namespace hcasim::hca
