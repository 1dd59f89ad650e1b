#pragma once

#include "models/hca/common/core.h"
#include "models/hca/common/stand_ins.h"
#include "models/hca/context/gate.h"
#include "models/link/faults.h"
#include "models/link/port.h"

namespace hcasim::hca {

/// Joins the pipeline to the cable. Neither direction has a limit of its own: outgoing packets
/// already hold transmit buffer, and incoming ones the receive buffer that flow control guards.
class LinkPort final : public sc_core::sc_module, link::PortOwner {
public:
    LinkPort(const sc_core::sc_module_name& name, Core& core);

    kernel::Input<wire::Packet*> packets;
    kernel::Input<wire::Packet*> acknowledgements;
    Gate<wire::Packet*> received;

    link::Port& port() { return m_port; }
    link::FaultInjector& faults() { return m_faults; }
    void use(const StandIns& stand_ins);
    /// The pipeline is done with an incoming packet.
    void release(wire::Packet* packet);

    void warm(WarmStep step) const {
        m_port.warm(step, m_usual_lane);
        if (step == WarmStep::own_members) {
            prefetch(static_cast<const link::PortOwner*>(this));
            prefetch<4>(&received);
        }
    }

private:
    void send_packet(wire::Packet*& packet);
    void send_acknowledgement(wire::Packet*& packet);
    void send(wire::Packet* packet, bool urgent);
    void transmit(wire::Packet* packet, bool urgent);
    void transmit_data(wire::Packet* packet) { transmit(packet, false); }
    void transmit_urgent(wire::Packet* packet) { transmit(packet, true); }
    bool awaits_icrc(IcrcStandIn* icrc, wire::Packet* packet, const Event& then);
    void on_received(std::uint32_t port, wire::Packet* packet) override;
    void on_departure(std::uint32_t port, wire::Packet& packet) override;
    void on_refused(const wire::Packet& packet) override;
    void accept(wire::Packet* packet);
    void drop_if_corrupt(wire::Packet* packet);
    void pass_on(wire::Packet* packet);
    void on_sent(wire::Receipt receipt) override;

    Core& m_core;
    /// Of the last packet sent, for prefetching.
    std::uint8_t m_usual_lane = 0;
    IcrcStandIn* m_outgoing_icrc = nullptr;
    IcrcStandIn* m_incoming_icrc = nullptr;
    link::FaultInjector m_faults;
    link::Port m_port;
    // For packets that a stand-in has delayed.
    Event m_data_sealed;
    Event m_urgent_sealed;
    Event m_checked;
};

}  // namespace hcasim::hca
