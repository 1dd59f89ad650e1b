#include "traces/player/nccl/proxy.h"

#include <fmt/format.h>

#include <bit>

#include "host_if/payload.h"

namespace hcasim::traces::nccl {
namespace {

/// In the upper half of the GPU's landing area, which flows never reach.
constexpr std::uint64_t kBuffersBytes = host::PayloadSpace::kAreaBytes / 2;
constexpr std::uint64_t kBuffers = host::PayloadSpace::kLanding + kBuffersBytes;

}  // namespace

Proxy::Proxy(const ProxyContext& context, const Planner& planner, const PlayerSettings& settings,
             host::Driver& driver)
    : m_context(context), m_planner(planner), m_settings(settings), m_driver(driver) {
    const Connections& connections = planner.connections();
    std::uint64_t address = kBuffers;
    for (const End& end : connections.ends_of(context.rank)) {
        const auto index = static_cast<std::uint32_t>(m_ends.size());
        const Buffer buffer = Buffer::at(address, end.slot_bytes);
        address = buffer.end();
        if (end.role == End::Role::sender) {
            m_ends.push_back(std::make_unique<Sender>(m_context, end, index, buffer));
        } else if (end.role == End::Role::receiver) {
            auto receiver = std::make_unique<Receiver>(m_context, end, index, buffer);
            if (end.has_flags) {
                m_watched[buffer.end()] = {buffer.address, receiver.get()};
            }
            m_ends.push_back(std::move(receiver));
        } else {
            auto own = std::make_unique<CollNetEnd>(m_context, end, index, buffer,
                                                    connections.groups()[end.peer_index].quota,
                                                    settings.mtu);
            address = own->buffers_end();
            m_ends.push_back(std::move(own));
        }
    }
}

host::Task<> Proxy::open(host::ProtectionDomain pd, std::uint32_t gpu_key) {
    host::Memory& memory = m_driver.memory();
    m_driver.cpu().calendar().profiler().set_place(
        fmt::format("host{}", m_planner.host_of(m_context.rank)));
    const host::Machine& core = m_driver.add_core("NCCL proxy");
    m_context.cpu = &core.cpu;
    m_context.gpu_key = gpu_key;
    const host::MemoryRegion control =
        co_await m_driver.register_region(pd, area::kOffers, area::kLlBuffers - area::kOffers);
    m_context.control_key = control.key;
    const auto access = static_cast<std::uint8_t>(m_settings.payload ? 0 : HCA_ACCESS_TIMING_ONLY);
    const host::MemoryRegion ll =
        co_await m_driver.register_region(pd, area::kLlBuffers, area::kPartBytes, access);
    m_context.ll_key = ll.key;
    memory.watch(area::kOffers, area::kPartBytes,
                 host::Memory::Watcher::to<&Proxy::on_offer>(this));
    if (!m_watched.empty()) {
        memory.watch(kBuffers, m_watched.rbegin()->first - kBuffers,
                     host::Memory::Watcher::to<&Proxy::on_landing>(this));
    }

    // Room for all that can be outstanding, as far as a CQ's size allows.
    const std::uint64_t entries = m_ends.size() * 4 * kSteps * m_context.rules.parts();
    const host::CqInit cq{.depth = static_cast<std::uint32_t>(
                              std::min<std::uint64_t>(entries, 1U << HCA_MAX_LOG_RING)),
                          .core = &core};
    m_cq = co_await m_driver.create_cq(cq);
    m_context.signal = &m_cq->arrival();
    const host::QpInit shared{.pd = pd, .send_cq = m_cq, .receive_cq = m_cq, .core = &core};
    for (std::uint32_t index = 0; index < m_ends.size(); ++index) {
        co_await connect(index, shared);
    }
    if (m_planner.system().flushes()) {
        co_await connect_flush(shared);
    }
}

host::Task<> Proxy::connect(std::uint32_t index, host::QpInit shared) {
    const Connections& connections = m_planner.connections();
    Proxied& proxied = *m_ends[index];
    const End& end = proxied.end();
    const host::QpInit own = proxied.qp_init();
    shared.send_depth = own.send_depth;
    shared.receive_depth = own.receive_depth;
    shared.max_inline = own.max_inline;
    const host::QpPolicy& policy = m_settings.policy_of(end.traffic_class);
    const bool is_collnet = end.role == End::Role::collnet;
    for (std::uint32_t number = 0; number < (is_collnet ? 1 : m_context.rules.qps()); ++number) {
        shared.number = m_planner.qp_number(index, number);
        host::QpAttributes attributes{m_planner.host_of(end.peer),
                                      m_planner.qp_number(end.peer_index, number), policy};
        if (is_collnet) {
            attributes.dest_address = connections.groups()[end.peer_index].address;
            attributes.dest_qp = connections.groups()[end.peer_index].qp;
            // The tree is one path, and an aggregation node takes packets only in order.
            attributes.policy.recovery = HCA_GO_BACK_N;
        }
        host::QueuePair* qp = co_await m_driver.create_qp(shared);
        co_await m_driver.connect(qp, attributes);
        proxied.add_qp(qp);
    }
}

/// A QP that is connected to itself.
host::Task<> Proxy::connect_flush(host::QpInit shared) {
    shared.number = m_planner.qp_number(static_cast<std::uint32_t>(m_ends.size()), 0);
    shared.send_depth = static_cast<std::uint32_t>(m_ends.size()) * kSteps;
    shared.receive_depth = 1;
    const host::QpAttributes attributes{m_planner.host_of(m_context.rank), shared.number,
                                        m_settings.policy};
    m_context.flush_qp = co_await m_driver.create_qp(shared);
    co_await m_driver.connect(m_context.flush_qp, attributes);
}

void Proxy::start() {
    m_task = run();
    m_task.start();
}

host::Task<> Proxy::run() {
    while (true) {
        co_await m_context.cpu->catch_up();
        const std::optional<hca_cqe> cqe = m_cq->poll();
        if (cqe) {
            complete(*cqe);
        } else if (!m_context.turns.empty()) {
            m_context.turns.take()->take_turn();
        } else {
            co_await m_cq->arrival().wait();
        }
    }
}

void Proxy::complete(const hca_cqe& cqe) {
    const auto id = std::bit_cast<Proxied::RequestId>(cqe.id);
    Proxied& proxied = *m_ends[id.end];
    if (cqe.status != HCA_WC_SUCCESS) {
        const End& end = proxied.end();
        const std::string peer = end.role == End::Role::collnet ? "its switch's aggregation node"
                                                                : fmt::format("rank {}", end.peer);
        throw SimulationError(fmt::format("rank {}: a message {} {} failed: {}", m_context.rank,
                                          host::is_receive(cqe) ? "from" : "to", peer,
                                          host::status_text(cqe.status)));
    }
    --m_context.outstanding;
    proxied.on_completion(id, cqe);
}

void Proxy::on_offer(std::uint64_t address, std::uint32_t /*length*/) {
    m_ends[(address - area::kOffers) / area::offer_offset(1, 0)]->ask_for_turn();
}

void Proxy::on_landing(std::uint64_t address, std::uint32_t length) {
    const auto entry = m_watched.upper_bound(address);
    if (entry != m_watched.end() && address >= entry->second.first) {
        entry->second.second->on_landing(address, length);
    }
}

Inlet& Proxy::inlet(std::uint32_t index) {
    return dynamic_cast<Inlet&>(*m_ends[index]);
}

Outlet& Proxy::outlet(std::uint32_t index, bool is_relayed) {
    if (auto* sender = dynamic_cast<Sender*>(m_ends[index].get())) {
        sender->set_relayed(is_relayed);
    }
    return dynamic_cast<Outlet&>(*m_ends[index]);
}

}  // namespace hcasim::traces::nccl
