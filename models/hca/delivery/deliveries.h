#pragma once

#include "models/hca/delivery/credit_pacer.h"
#include "models/hca/delivery/ibta_delivery.h"

namespace hcasim::hca {

/// Chooses each QP's Delivery. This is the one place in the adapter that knows which there are.
class Deliveries : Pinned {
public:
    struct Needs {
        Throttles& throttles;
        Link<Replies> replies;
        Link<NetworkPort> port;
        Link<FirmwareHooks> firmware;
    };

    Deliveries(Core& core, const Needs& needs);

    /// For a QP that has just been made or reset.
    void disconnect(QueuePair& qp);
    /// For a QP that has just learnt its peer.
    void connect(QueuePair& qp);

private:
    friend class hcasim::Prefetcher;

    IbtaDelivery m_ibta;
    CreditPacer m_pacer;
    Core& m_core;
    Needs m_needs;
};

}  // namespace hcasim::hca
