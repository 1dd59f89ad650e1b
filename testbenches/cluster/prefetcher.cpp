#include "testbenches/cluster/prefetcher.h"

#include "models/hca/delivery/uet_delivery.h"
#include "models/hca/pipeline/pipeline.h"

namespace hcasim {

/// What a data packet touches in each part. Sizes follow from the members that are named.
struct Prefetcher::Parts {
    /// Inlined, its bounds are constants, and it becomes a few instructions.
    template <class First, class Last>
    [[gnu::always_inline]] static void members(const First& first, const Last& last) {
        const auto* begin = reinterpret_cast<const char*>(&first);
        const auto bytes =
            static_cast<std::size_t>(reinterpret_cast<const char*>(&last + 1) - begin);
#pragma GCC unroll 16
        for (std::size_t offset = 0; offset < bytes; offset += kCacheLineBytes) {
            prefetch(begin + offset);
        }
        const bool is_likely_to_straddle = (bytes - 1) % kCacheLineBytes >= kCacheLineBytes / 2;
        if (alignof(First) < kCacheLineBytes && is_likely_to_straddle) {
            prefetch(begin + bytes - 1);
        }
    }

    [[gnu::always_inline]] static void whole(const auto& object) {
        members(object, object);
    }

    /// The slots that the next take() and push() use.
    template <class Item>
    [[gnu::always_inline]] static void ends(const Ring<Item>& ring) {
        if (!ring.m_slots.empty()) {
            whole(ring.at(ring.head()));
            whole(ring.at(ring.tail()));
        }
    }

    /// The pointers to a stage's roles lie just after its base.
    static void roles(const kernel::Stage& stage) {
        prefetch(&stage + 1);
    }

    template <class Item>
    [[gnu::always_inline]] static void input(const kernel::Input<Item>& queue, WarmStep step) {
        step == WarmStep::own_members ? whole(queue) : ends(queue.m_queue);
    }

    [[gnu::always_inline]] static void dma(const pcie::DmaPort& port, WarmStep step) {
        step == WarmStep::own_members ? members(port.m_link, port.m_on_read)
                                      : prefetch<2>(port.m_link);
    }

    [[gnu::always_inline]] static void port(const link::Port& own, std::uint8_t lane,
                                            WarmStep step) {
        if (step == WarmStep::own_members) {
            members(own, own.m_counters.port_rcv_bytes);
            whole(own.m_lanes[lane]);
        } else {
            // Often there is none, and a branch on that would be mispredicted.
            const void* packet = own.m_lanes[lane].normal.first();
            prefetch(packet != nullptr ? packet : &own);
        }
    }

    static void pcie(const pcie::Link& link, WarmStep step) {
        if (step == WarmStep::own_members) {
            members(link.m_upstream, link.m_master);
            return;
        }
        ends(link.m_outbound);
        ends(link.m_inbound);
        ends(link.m_posted.m_returns);
        prefetch(link.m_clients.data());
    }

    static void qp(const hca::QueuePair& own, WarmStep step) {
        if (step == WarmStep::through_pointers) {
            members(own, own.timer);
            prefetch<kResponderLines>(&own.receives);
            return;
        }
        if (!own.requests.empty()) {
            whole(own.requests.front());
            whole(own.sends.front());
        }
        if (own.own_delivery) {
            prefetch<sizeof(hca::UetDelivery) / kCacheLineBytes + 1>(own.own_delivery.get());
        }
    }

    /// The QPs and the memory region that were used last.
    static void contexts(const hca::ContextMemory& memory, WarmStep step) {
        if (step == WarmStep::own_members) {
            members(memory.m_recent_qps, memory.m_recent_region);
            whole(memory.m_objects[HCA_MR]);
            return;
        }
        if (step == WarmStep::through_pointers && memory.m_recent_region != nullptr) {
            whole(*memory.m_recent_region);
        }
        for (const auto& [number, recent] : memory.m_recent_qps) {
            if (recent != nullptr) {
                qp(*recent, step);
            }
        }
    }

    static void caches(const hca::ContextCaches& own) {
        prefetch(&own.m_backing_bytes);
        const auto& part = own.m_parts[0];
        prefetch(&part.finished);
        for (const auto* table : {&part.qps, &part.keys, &part.translations}) {
            prefetch(&table->cache);
        }
    }

    [[gnu::always_inline]] static void receiving(const hca::Pipeline& own, std::uint8_t lane,
                                                 WarmStep step) {
        if (step == WarmStep::own_members) {
            members(own.m_self, own.m_supervisor_seat);
            prefetch<2>(&own.core);
            members(own.receive_buffer, own.deliveries.m_ibta);
            caches(own.caches);
            roles(own.port);
            members(own.port.received, own.port.m_incoming_icrc);
            prefetch(&own.port.m_inward);
            prefetch(&own.port.m_faults);
            roles(own.receive);
            members(own.receive.writes.output(), own.receive.writes.m_depth);
            members(own.receive.m_needs, own.receive.m_catching_up);
            whole(own.dma_write.m_needs);
            roles(own.transmit);
            members(own.transmit.m_needs, own.transmit.m_acks_at_port);
        }
        pcie(own.pcie, step);
        port(own.port.m_port, lane, step);
        input(own.receive.packets, step);
        input(own.dma_write.jobs, step);
        dma(own.dma_write.dma, step);
    }

    [[gnu::always_inline]] static void sending(const hca::Pipeline& own, std::uint8_t lane,
                                               WarmStep step) {
        const hca::Scheduler& scheduler = own.scheduler;
        if (step == WarmStep::own_members) {
            roles(scheduler);
            members(scheduler.grants, scheduler.m_outlets[0].m_arbiters.m_lanes);
            roles(own.wqe_fetch);
            whole(own.wqe_fetch.grants_out);
            whole(own.wqe_fetch.m_needs);
            prefetch(&own.port.m_outward);
            members(own.transmit.reads.output(), own.transmit.reads.m_depth);
            whole(own.dma_read.packets);
            members(own.dma_read.m_limit, own.dma_read.m_lines);
        } else {
            whole(scheduler.m_outlets[0].m_arbiters.m_lanes[lane]);
            ends(own.dma_read.m_lines[0].assemblies);
        }
        input(own.wqe_fetch.grants_in, step);
        input(own.transmit.grants, step);
        input(own.dma_read.jobs, step);
        dma(own.dma_read.dma, step);
        input(own.port.packets, step);
    }

    // Where entries run in order of time, each is warmed by itself, two entries early.

    /// Makes the event call `Warm` on its owner first. All events of one `Warm` call one method.
    template <class Owner, void (*Warm)(const Owner&)>
    static void hook(Event& event) {
        static const EventActions kActions{
            event.actions->call, [](const void* owner) { Warm(*static_cast<const Owner*>(owner)); },
            event.actions->takes_pointer};
        event.actions = &kActions;
    }

    template <class Item>
    static void before_offer(const kernel::Input<Item>& queue) {
        ends(queue.m_queue);
        // The stage's outputs and state follow its input.
        prefetch<kStageLines>(&queue + 1);
    }

    static void before_port_event(const link::Port& own) {
        prefetch<2>(&own.m_owner);
        if (own.m_backlogged != 0) {
            port(own, static_cast<std::uint8_t>(std::countr_zero(own.m_backlogged)),
                 WarmStep::through_pointers);
        }
    }

    static void before_arrival(const link::Port& own) {
        before_port_event(own);
    }

    static void before_dma(const pcie::Link& link) {
        pcie(link, WarmStep::own_members);
        pcie(link, WarmStep::through_pointers);
    }

    static void before_completion(const pcie::Link& link) {
        before_dma(link);
    }

    template <class... Items>
    static void hook_inputs(kernel::Input<Items>&... queues) {
        (hook<kernel::Input<Items>, before_offer<Items>>(queues.m_offer), ...);
    }

    static void hook_port(link::Port& own) {
        hook<link::Port, before_port_event>(own.m_transmitted);
        if (own.connected()) {
            hook<link::Port, before_arrival>(own.m_peer_arrival);
        }
    }

    /// The responder's saved reads and atomics lie beyond these, and most packets need none.
    static constexpr std::size_t kResponderLines = 4;
    static constexpr std::size_t kStageLines = 4;
};

/// A host often only receives, so its sending half comes a step later, when it is known whether
/// that has been at work.
void Prefetcher::HostWarmer::warm(WarmStep step) const {
    constexpr Time kLately = Time::us(4);
    using enum WarmStep;
    if (step == own_members) {
        Parts::contexts(adapter.contexts, own_members);
        Parts::receiving(adapter, lane, own_members);
        prefetch(&adapter.scheduler.m_next_start);
        prefetch(static_cast<const tlm::tlm_fw_transport_if<>*>(&root_complex));
        prefetch(&root_complex.m_path);
        return;
    }
    const bool sends = adapter.scheduler.m_next_start > adapter.core.calendar.now() - kLately;
    Parts::contexts(adapter.contexts, step);
    if (step == through_pointers) {
        Parts::receiving(adapter, lane, through_pointers);
        prefetch(&root_complex.m_memory);
    }
    if (sends && step == through_pointers) {
        Parts::sending(adapter, lane, own_members);
    } else if (sends) {
        Parts::sending(adapter, lane, through_pointers);
    }
}

void Prefetcher::SwitchWarmer::warm(WarmStep step) const {
    using enum WarmStep;
    if (step == own_members) {
        for (const auto& port : node.m_ports) {
            Parts::port(*port, lane, own_members);
        }
        Parts::members(node, node.m_random);
        prefetch(node.m_port_numbers.data());
    } else if (step == through_pointers) {
        for (const auto& port : node.m_ports) {
            Parts::port(*port, lane, through_pointers);
        }
        for (std::uint32_t port = 0; node.m_buffer && port < node.ports(); ++port) {
            prefetch(&node.m_buffer->group(port, 0));
            prefetch(&node.m_buffer->plan().ports[port]);
        }
    }
}

void Prefetcher::add(hca::Pipeline& adapter, const host::RootComplex& root_complex) {
    Calendar& calendar = adapter.core.calendar;
    const RegionScope scope(calendar, adapter.port.port().region());
    const auto lane = static_cast<std::uint8_t>(m_lane % adapter.core.parameters.link.lanes);
    m_hosts.push_back({adapter, root_complex, lane});
    calendar.on_warm(Callback<WarmStep>::to<&HostWarmer::warm>(&m_hosts.back()));

    Parts::hook_inputs(adapter.wqe_fetch.grants_in, adapter.transmit.grants, adapter.dma_read.jobs,
                       adapter.port.packets, adapter.receive.packets, adapter.dma_write.jobs);
    Parts::hook_port(adapter.port.port());
    Parts::hook<pcie::Link, Parts::before_dma>(adapter.pcie.m_arrive_at_host);
    Parts::hook<pcie::Link, Parts::before_completion>(adapter.pcie.m_complete);
}

void Prefetcher::add(fabric::Switch& node) {
    const RegionScope scope(node.m_calendar, node.m_forward.region);
    m_switches.push_back({node, m_lane});
    // With few entries, most of the ports would be loaded in vain.
    node.m_calendar.on_warm(Callback<WarmStep>::to<&SwitchWarmer::warm>(&m_switches.back()),
                            node.ports() / 2);
    for (const auto& port : node.m_ports) {
        Parts::hook_port(*port);
    }
}

}  // namespace hcasim
