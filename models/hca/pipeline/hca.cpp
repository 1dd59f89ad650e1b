#include "models/hca/hca.h"

#include "models/hca/embedded/controller.h"
#include "models/hca/host/command_unit.h"
#include "models/hca/host/completion_unit.h"
#include "models/hca/host/dma_read_engine.h"
#include "models/hca/host/dma_write_engine.h"
#include "models/hca/host/doorbell_unit.h"
#include "models/hca/host/event_unit.h"
#include "models/hca/host/record_reader.h"
#include "models/hca/port/link_port.h"
#include "models/hca/receive/receive_transport.h"
#include "models/hca/send/scheduler.h"
#include "models/hca/send/transmit_transport.h"
#include "models/hca/send/wqe_fetch.h"
#include "models/pcie/link.h"

namespace hcasim::hca {
namespace {

template <auto Method, class Owner, class... Arguments>
void wire_to(Callback<Arguments...>& signal, Owner& owner) {
    signal = Callback<Arguments...>::template to<Method>(&owner);
}

}  // namespace

/// One allocation, so that an adapter's state lies together.
struct Hca::Stages {
    Stages(Calendar& calendar, wire::PacketPool& packets, const Parameters& parameters,
           wire::Address address)
        : core(calendar, packets, parameters, address) {}

    void connect_sockets();
    void connect_sidebands();
    void on_contexts_fetched();
    void seat_stand_ins(QueuePair& qp) const;
    void connect_prefetches();
    void warm(WarmStep step) const;
    void warm_sending(WarmStep step) const;
    void warm_transport() const;
    void warm_reads() const;
    void warm_writes() const;
    void warm_port() const;

    Core core;
    CommandUnit commands{"commands", core};
    EventUnit events{"events", core};
    DoorbellUnit doorbell{"doorbell", core, commands, events};
    pcie::Link pcie{"pcie", core.calendar, core.parameters.pcie, doorbell};
    Scheduler scheduler{"scheduler", core};
    WqeFetch wqe_fetch{"wqe_fetch", core};
    RecordReader records{"records", core};
    TransmitTransport transmit{"transmit", core};
    DmaReadEngine dma_read{"dma_read", core};
    LinkPort port{"port", core};
    ReceiveTransport receive{"receive", core};
    DmaWriteEngine dma_write{"dma_write", core};
    CompletionUnit completion{"completion", core};
    StandIns stand_ins;
    std::unique_ptr<embedded::Controller> controller;
};

void Hca::Stages::connect_sockets() {
    using kernel::connect;
    connect(pcie.register_writes(), doorbell.writes);
    connect(doorbell.send_doorbells, scheduler.doorbells);
    connect(scheduler.grants.output(), wqe_fetch.grants_in);
    connect(wqe_fetch.grants_out, transmit.grants);
    connect(transmit.reads.output(), dma_read.jobs);
    connect(dma_read.packets, port.packets);
    connect(transmit.acknowledgements, port.acknowledgements);

    connect(port.received.output(), receive.packets);
    connect(receive.writes.output(), dma_write.jobs);
    connect(dma_write.completions, completion.completions);

    for (pcie::DmaPort* client :
         {&commands.dma, &wqe_fetch.dma, &dma_read.dma, &receive.atomic_dma, &dma_write.dma,
          &completion.dma, &records.dma, &events.dma, &core.caches.dma()}) {
        pcie.attach(*client);
    }
}

void Hca::Stages::connect_sidebands() {
    Sidebands& signal = core.signal;
    Supervisor& supervisor = receive.supervisor();
    core.port = &port.port();
    wire_to<&TransmitTransport::notify_sender>(signal.notify_sender, transmit);
    wire_to<&TransmitTransport::send_control>(signal.send_control, transmit);
    wire_to<&Scheduler::wake>(signal.wake, scheduler);
    wire_to<&Scheduler::configure>(signal.configure_turns, scheduler);
    wire_to<&Scheduler::take_back>(signal.return_grant, scheduler);
    wire_to<&Scheduler::free_buffer>(signal.free_transmit_buffer, scheduler);
    wire_to<&WqeFetch::fetch_sends>(signal.fetch_sends, wqe_fetch);
    wire_to<&WqeFetch::fetch_receives>(signal.fetch_receives, wqe_fetch);
    wire_to<&TransmitTransport::respond>(signal.respond, transmit);
    wire_to<&TransmitTransport::on_sent>(signal.packet_sent, transmit);
    wire_to<&LinkPort::release>(signal.release_packet, port);
    wire_to<&ReceiveTransport::on_payload_written>(signal.payload_written, receive);
    signal.receives_fetched = receive.packets.resumer();
    wire_to<&Supervisor::settle>(signal.settle, supervisor);
    wire_to<&Supervisor::fatal>(signal.fatal, supervisor);
    wire_to<&Supervisor::raise_event>(signal.raise_event, supervisor);
    wire_to<&Supervisor::post_event>(signal.post_event, supervisor);
    wire_to<&Supervisor::post>(signal.post_completion, supervisor);
    wire_to<&RecordReader::read_sends>(signal.read_send_record, records);
    wire_to<&RecordReader::read_receives>(signal.read_receive_record, records);
    wire_to<&EventUnit::on_written>(signal.armed_cq_written, events);
    core.caches.set_listener(Callback<>::to<&Stages::on_contexts_fetched>(this));

    ContextMemory::Hooks hooks;
    wire_to<&Stages::seat_stand_ins>(hooks.on_qp_made, *this);
    wire_to<&Supervisor::on_modified>(hooks.on_qp_modified, supervisor);
    wire_to<&Supervisor::on_timeout>(hooks.on_qp_timeout, supervisor);
    core.contexts.set_hooks(hooks);
}

void Hca::Stages::connect_prefetches() {
    const auto transport = Callback<>::to<&Stages::warm_transport>(this);
    transmit.grants.on_warm(transport);
    receive.packets.on_warm(transport);
    dma_read.jobs.on_warm(Callback<>::to<&Stages::warm_reads>(this));
    dma_write.jobs.on_warm(Callback<>::to<&Stages::warm_writes>(this));
    port.port().on_warm(Callback<>::to<&Stages::warm_port>(this));
    core.calendar.on_warm(Callback<WarmStep>::to<&Stages::warm>(this));
}

/// All that a data packet touches. A host often only receives, so the sending half comes a step
/// later, when it is known whether that has been at work.
void Hca::Stages::warm(WarmStep step) const {
    constexpr Time kLately = Time::us(4);
    core.contexts.warm(step);
    if (step != WarmStep::own_members &&
        scheduler.has_issued_since(core.calendar.now() - kLately)) {
        warm_sending(step == WarmStep::further ? WarmStep::through_pointers
                                               : WarmStep::own_members);
    }
    if (step == WarmStep::further) {
        return;
    }
    if (step == WarmStep::own_members) {
        prefetch<2>(&core);
        prefetch<6>(&core.signal);
        core.caches.warm();
        scheduler.warm(step);
        transmit.warm();
        prefetch<3>(&receive.writes);
        prefetch<2>(&receive.atomic_dma + 1);
        prefetch<2>(&dma_write.dma);
    } else {
        dma_write.dma.warm();
    }
    pcie.warm(step);
    port.warm(step);
    receive.packets.warm(step);
    dma_write.jobs.warm(step);
}

void Hca::Stages::warm_sending(WarmStep step) const {
    if (step == WarmStep::own_members) {
        prefetch(&wqe_fetch.grants_out);
        prefetch<2>(&wqe_fetch.dma);
        prefetch<3>(&transmit.reads);
    } else {
        scheduler.warm(step);
    }
    wqe_fetch.grants_in.warm(step);
    transmit.grants.warm(step);
    dma_read.warm(step);
    port.packets.warm(step);
}

void Hca::Stages::warm_reads() const {
    pcie.warm();
    dma_read.dma.warm();
}

void Hca::Stages::warm_writes() const {
    pcie.warm();
    prefetch<4>(&core.signal);
    dma_write.dma.warm();
}

void Hca::Stages::warm_port() const {
    prefetch<4>(&core.signal);
    prefetch<3>(&receive.packets);
    core.caches.warm();
    transmit.warm();
    scheduler.warm(WarmStep::own_members);
}

void Hca::Stages::warm_transport() const {
    prefetch<2>(&core);
    prefetch<2>(&core.contexts);
    core.caches.warm();
}

void Hca::Stages::on_contexts_fetched() {
    scheduler.grants.release();
    transmit.reads.release();
    port.received.release();
    receive.on_contexts_fetched();
}

void Hca::Stages::seat_stand_ins(QueuePair& qp) const {
    // Management is no part of the transport blocks.
    if (qp.number == HCA_GENERAL_SERVICES_QP) {
        return;
    }
    if (stand_ins.requester) {
        qp.requester.give_to(stand_ins.requester(qp.number, qp.expiry()));
    }
    if (stand_ins.responder) {
        qp.responder.give_to(stand_ins.responder(qp.number));
    }
}

Hca::Hca(const sc_core::sc_module_name& name, Calendar& calendar, wire::PacketPool& packets,
         const Parameters& parameters, wire::Address address, const cpu::Image* firmware)
    : sc_module(name), m_stages(std::make_unique<Stages>(calendar, packets, parameters, address)) {
    parameters.validate();
    m_stages->connect_sockets();
    m_stages->connect_sidebands();
    m_stages->connect_prefetches();
    if (firmware != nullptr) {
        m_stages->controller = std::make_unique<embedded::Controller>(
            "controller", m_stages->core, m_stages->commands, *firmware);
        m_stages->pcie.attach(m_stages->controller->dma());
        m_stages->port.port().show_departures();
    }
    bar.bind(m_stages->pcie.bar);
    m_stages->pcie.dma.bind(dma);
}

Hca::~Hca() = default;

void Hca::use(const StandIns& stand_ins) {
    m_stages->stand_ins = stand_ins;
    m_stages->port.use(stand_ins);
    if (stand_ins.scheduler != nullptr) {
        m_stages->scheduler.use(*stand_ins.scheduler);
    }
}

link::Port& Hca::port() {
    return m_stages->port.port();
}

link::FaultInjector& Hca::faults() {
    return m_stages->port.faults();
}

const Counters& Hca::counters() const {
    return m_stages->core.counters;
}

embedded::Controller* Hca::controller() {
    return m_stages->controller.get();
}

pcie::Link& Hca::pcie() {
    return m_stages->pcie;
}

}  // namespace hcasim::hca
