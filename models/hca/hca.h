#pragma once

#include <memory>
#include <systemc>
#include <tlm>
#include <vector>

#include "models/hca/counters.h"
#include "models/hca/parameters.h"
#include "models/link/paths.h"
#include "models/link/port.h"

namespace hcasim::cpu {
struct Image;
}

namespace hcasim::kernel {
class Stage;
}

namespace hcasim::pcie {
class Link;
}

namespace hcasim::hca {

class Pipeline;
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

    /// One of its `core.ports`, from 0.
    link::Port& port(std::uint32_t index = 0);
    /// With several ports: the fabric's paths, which must outlive the adapter's work.
    void use(link::Paths& paths);
    /// Drops, delays or corrupts packets as they arrive at this adapter.
    link::FaultInjector& faults();
    const Counters& counters() const;
    pcie::Link& pcie();
    /// Null without firmware.
    embedded::Controller* controller() { return m_controller.get(); }

    /// The adapter's inside, for watching. Include models/hca/pipeline/pipeline.h to use it.
    Pipeline& pipeline() { return *m_pipeline; }
    std::vector<kernel::Stage*> stages() const;

private:
    std::unique_ptr<Pipeline> m_pipeline;
    std::unique_ptr<embedded::Controller> m_controller;
};

/// Traces every queue of every stage, as NAME.STAGE.QUEUE.occupancy, .state and .full.
void sc_trace(sc_core::sc_trace_file* file, const Hca& adapter, const std::string& name);

}  // namespace hcasim::hca
