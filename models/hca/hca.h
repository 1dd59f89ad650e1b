#pragma once

#include <memory>
#include <systemc>
#include <tlm>

#include "models/hca/counters.h"
#include "models/hca/parameters.h"
#include "models/link/port.h"

namespace hcasim::cpu {
struct Image;
}

namespace hcasim::pcie {
class Link;
}

namespace hcasim::hca {

struct StandIns;

namespace embedded {
class Controller;
}

/// The whole adapter. Its host side speaks the TLM-2.0 base protocol, and software reaches it only
/// through the registers and rings of models/abi.
class Hca final : public sc_core::sc_module {
public:
    /// With `firmware`, which must outlive it, the adapter has an embedded core that runs that.
    Hca(const sc_core::sc_module_name& name, Calendar& calendar, wire::PacketPool& packets,
        const Parameters& parameters, wire::Address address, const cpu::Image* firmware = nullptr);
    ~Hca() override;

    /// Addresses are offsets into the BAR.
    tlm::tlm_target_socket<> bar{"bar"};
    tlm::tlm_initiator_socket<> dma{"dma"};

    /// After elaboration, and before any QP is made. The stand-ins must outlive the adapter's work.
    void use(const StandIns& stand_ins);

    link::Port& port();
    /// Harms packets as they arrive here.
    link::FaultInjector& faults();
    const Counters& counters() const;
    pcie::Link& pcie();
    /// Null without firmware.
    embedded::Controller* controller();

private:
    struct Stages;

    std::unique_ptr<Stages> m_stages;
};

}  // namespace hcasim::hca
