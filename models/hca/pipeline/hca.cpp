#include "models/hca/hca.h"

#include "models/hca/embedded/controller.h"
#include "models/hca/pipeline/pipeline.h"

namespace hcasim::hca {

Hca::Hca(const sc_core::sc_module_name& name, Calendar& calendar, wire::PacketPool& packets,
         const Parameters& parameters, wire::Address address, const cpu::Image* firmware)
    : sc_module(name),
      m_pipeline(std::make_unique<Pipeline>(calendar, packets, parameters, address)) {
    parameters.validate();
    Pipeline& own = *m_pipeline;
    if (firmware != nullptr) {
        const embedded::Controller::Needs needs{.commands = own.commands,
                                                .contexts = own.contexts,
                                                .throttles = own.throttles,
                                                .port = port(),
                                                .notices = own.supervisor};
        m_controller =
            std::make_unique<embedded::Controller>("controller", own.core, needs, *firmware);
        own.firmware.fill(*m_controller);
        own.pcie.attach(m_controller->dma());
        port().show_departures();
    }
    bar.bind(own.pcie.bar);
    own.pcie.dma.bind(dma);
}

Hca::~Hca() = default;

void Hca::use(const StandIns& stand_ins) {
    m_pipeline->supervisor.use(stand_ins);
    m_pipeline->port.use(stand_ins);
    if (stand_ins.scheduler != nullptr) {
        m_pipeline->scheduler.use(*stand_ins.scheduler);
    }
}

link::Port& Hca::port(std::uint32_t index) {
    return m_pipeline->port.port(index);
}

void Hca::use(link::Paths& paths) {
    m_pipeline->port.use(paths);
}

link::FaultInjector& Hca::faults() {
    return m_pipeline->port.faults();
}

const Counters& Hca::counters() const {
    return m_pipeline->core.counters;
}

pcie::Link& Hca::pcie() {
    return m_pipeline->pcie;
}

std::vector<kernel::Stage*> Hca::stages() const {
    return m_pipeline->stages();
}

void sc_trace(sc_core::sc_trace_file* file, const Hca& adapter, const std::string& name) {
    for (const kernel::Stage* stage : adapter.stages()) {
        sc_trace(file, *stage, name + "." + stage->basename());
    }
}

}  // namespace hcasim::hca
