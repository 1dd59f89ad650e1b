#include "host_if/tcp/core.h"

#include <utility>

namespace hcasim::host::tcp {
namespace {

constexpr std::uint16_t kFirstPort = 0x8000;
/// Short, as with Linux's byte queue limits, so that ACKs do not wait long behind data.
constexpr std::uint32_t kSendRing = 64;
/// NAPI's budget.
constexpr std::uint32_t kReceiveBatch = 64;
/// A datagram's buffer leaves this free.
constexpr std::uint32_t kLeadBytes = 40;
constexpr std::uint32_t kHeadBytes = kHeaderBytes + sizeof(Preamble);
constexpr std::uint32_t kSlotBytes = 192;
constexpr std::uint32_t kBodyBytes = 4096;

}  // namespace

Core::Served::Served(Core& own_core, Socket socket)
    : core(own_core),
      connection(core.m_context, socket),
      timer(core.m_machine.cpu.calendar(), Callback<>::to<&Served::on_timeout>(this)) {}

void Core::Served::on_timeout() {
    if (!core.m_stopped) {
        ++core.m_context.counters.timeouts;
        connection.sender().on_timeout(core.m_machine.cpu.now());
        core.wake(*this);
    }
}

Core::Core(Driver& driver, const Connection::Context& context, const Setup& setup)
    : m_driver(driver),
      m_machine(driver.add_core()),
      m_context(context),
      m_setup(setup),
      m_lists(kSendRing) {}

Task<> Core::open() {
    const Parameters& parameters = m_context.parameters;
    const std::uint32_t ring = parameters.receive_ring;
    const std::uint64_t heads = std::uint64_t{kSendRing + ring} * kSlotBytes;
    const std::uint64_t bodies = std::uint64_t{ring} * kBodyBytes;
    const auto access = static_cast<std::uint8_t>(
        HCA_ACCESS_LOCAL_WRITE | (m_context.carries_bytes ? 0 : HCA_ACCESS_TIMING_ONLY));
    Memory& memory = m_machine.memory;
    m_heads = co_await m_driver.register_region(m_setup.pd, memory.allocate(heads), heads,
                                                HCA_ACCESS_LOCAL_WRITE);
    m_bodies =
        co_await m_driver.register_region(m_setup.pd, memory.allocate(bodies), bodies, access);

    m_channel = co_await m_driver.create_channel(&m_machine);
    const CqInit sends{.depth = kSendRing, .core = &m_machine};
    const CqInit receives{.depth = ring, .channel = m_channel, .core = &m_machine};
    m_send_cq = co_await m_driver.create_cq(sends);
    m_receive_cq = co_await m_driver.create_cq(receives);
    const QpInit init{.pd = m_setup.pd,
                      .send_cq = m_send_cq,
                      .receive_cq = m_receive_cq,
                      .service = HCA_RAW_PACKET,
                      .number = m_setup.qp_number,
                      .send_depth = kSendRing,
                      .receive_depth = ring,
                      .max_sge = 2,
                      .core = &m_machine};
    m_qp = co_await m_driver.create_qp(init);
    const QpAttributes attributes{
        .policy = {.service_level = parameters.pcp, .dscp = parameters.dscp},
        .ecn_capable = parameters.control == Control::dctcp};
    co_await m_driver.connect(m_qp, attributes);
    for (std::uint32_t slot = 0; slot < ring; ++slot) {
        post_receive(slot);
    }
    m_set_up_time = m_machine.cpu.busy_time();
    m_tasks = {transmit(), receive()};
    for (Task<>& task : m_tasks) {
        task.start();
    }
}

void Core::add(Socket socket) {
    m_served.try_emplace(socket, *this, socket);
}

std::uint32_t Core::microseconds() const {
    return static_cast<std::uint32_t>(m_machine.cpu.now().in_ps() / Time::us(1).in_ps());
}

// Sending

void Core::send(Socket socket, const Message& message) {
    Served& served = m_served.at(socket);
    served.connection.send(message);
    wake(served);
}

void Core::wake(Served& served) {
    served.timer.set(
        std::max(served.connection.sender().deadline(), m_machine.cpu.calendar().now()));
    if (!served.in_line && served.connection.sender().next()) {
        served.in_line = true;
        m_line.push(&served);
        m_send_cq->arrival().notify();
    }
}

Task<> Core::transmit() {
    while (!m_stopped) {
        co_await m_machine.cpu.catch_up();
        while (m_send_cq->poll()) {
        }
        if (!gather_batch()) {
            co_await m_send_cq->arrival().wait();
            continue;
        }
        co_await m_machine.cpu.catch_up();
        m_batch.back().flags = HCA_SEND_SIGNALLED;
        invariant(m_qp->post_sends(m_batch) == PostResult::ok,
                  "a send queue with room takes a request");
    }
}

bool Core::gather_batch() {
    m_batch.clear();
    while (!m_acknowledgements.empty() && m_batch.size() < m_qp->free_send_slots()) {
        const auto [peer, header] = m_acknowledgements.take();
        spend(m_context.parameters.ack_time);
        ++m_context.counters.acknowledgements;
        stage(peer, header, {});
    }
    // Waiting for room keeps the batches long.
    while (m_batch.empty() && !m_line.empty() && m_qp->free_send_slots() >= kSendRing / 2) {
        gather_data(*m_line.take());
    }
    return !m_batch.empty();
}

void Core::gather_data(Served& served) {
    const Parameters& costs = m_context.parameters;
    Header header = header_for(served);
    std::uint64_t bytes = 0;
    while (m_batch.size() < m_qp->free_send_slots() &&
           (m_batch.empty() || bytes + m_context.mss <= costs.offload.count())) {
        const std::optional<Connection::Segment> segment =
            served.connection.take_segment(m_machine.cpu.now());
        if (!segment) {
            break;
        }
        spend(m_batch.empty() ? costs.stack_time : Time{});
        if (!segment->resent) {
            spend(costs.copy_rate.time_for(segment->length) +
                  (segment->preamble != nullptr ? costs.system_call : Time{}));
        }
        bytes += segment->block.end - segment->block.begin;
        header.sequence = segment->block.begin;
        stage(served.connection.socket().peer, header, *segment);
    }
    served.in_line = false;
    wake(served);
}

Header Core::header_for(Served& served) const {
    return {.port = static_cast<std::uint16_t>(kFirstPort + served.connection.socket().number),
            .sequence = served.connection.sender().unsent(),
            .acknowledged = served.connection.received(),
            .timestamp = microseconds(),
            .echoed_timestamp = served.timestamp};
}

/// The copy into the kernel takes its time, but the adapter reads the program's own bytes.
void Core::stage(std::uint32_t peer, const Header& header, const Connection::Segment& segment) {
    const std::uint32_t slot = m_staged++ % kSendRing;
    const std::uint64_t head = m_heads.address + std::uint64_t{slot} * kSlotBytes;
    std::uint32_t head_bytes = header.bytes();
    m_machine.memory.write(head, encode(header));
    if (segment.preamble != nullptr) {
        m_machine.memory.store(head + head_bytes, *segment.preamble);
        head_bytes += sizeof(Preamble);
    }
    m_lists[slot] = {
        {{head, head_bytes, m_heads.key}, {segment.address, segment.length, m_setup.source_key}}};
    m_batch.push_back(
        {.flags = 0, .list = m_lists[slot], .remote_address = peer, .dest_qp = m_setup.qp_number});
}

// Receiving

void Core::post_receive(std::uint64_t slot) {
    const std::array<hca_sge, 2> list{
        {{m_heads.address + (kSendRing + slot) * kSlotBytes, kLeadBytes + kHeadBytes, m_heads.key},
         {m_bodies.address + slot * kBodyBytes, kBodyBytes, m_bodies.key}}};
    invariant(m_qp->post_receive(slot, list) == PostResult::ok,
              "a buffer that has completed can be posted again");
}

Task<> Core::receive() {
    while (true) {
        co_await m_machine.cpu.catch_up();
        m_touched.clear();
        for (std::uint32_t count = 0; count < kReceiveBatch; ++count) {
            const std::optional<hca_cqe> cqe = m_receive_cq->poll();
            if (!cqe) {
                break;
            }
            take_in(*cqe);
            post_receive(cqe->id);
        }
        if (m_touched.empty()) {
            m_receive_cq->arm();
            co_await m_channel->next_event();
            continue;
        }
        for (Served* served : m_touched) {
            end_run(*served);
            const auto [bytes, messages] = served->connection.deliverable();
            spend(m_context.parameters.copy_rate.time_for(bytes) +
                  m_context.parameters.system_call * messages);
        }
        co_await m_machine.cpu.catch_up();
        for (Served* served : m_touched) {
            served->connection.deliver();
            served->connection.retire();
            wake(*served);
        }
        m_send_cq->arrival().notify();
    }
}

void Core::take_in(const hca_cqe& cqe) {
    invariant(cqe.status == HCA_WC_SUCCESS, "a segment fits its buffer");
    const std::uint32_t length = cqe.length - kLeadBytes;
    const std::uint32_t in_head = std::min(length, kHeadBytes);
    std::vector<std::byte> bytes(m_context.carries_bytes ? length : in_head);
    Memory& memory = m_machine.memory;
    memory.read(m_heads.address + (kSendRing + cqe.id) * kSlotBytes + kLeadBytes,
                std::span(bytes).first(in_head));
    memory.read(m_bodies.address + cqe.id * kBodyBytes, std::span(bytes).subspan(in_head));

    Served& served =
        m_served.at({cqe.source_address, static_cast<std::uint16_t>(port_of(bytes) - kFirstPort)});
    if (std::ranges::find(m_touched, &served) == m_touched.end()) {
        m_touched.push_back(&served);
    }
    Connection& connection = served.connection;
    const Header header = decode(bytes, connection.received(), connection.sender().acknowledged());
    connection.sender().on_acknowledgement(
        header, Time::us(microseconds() - header.echoed_timestamp), m_machine.cpu.now());
    if (length == header.bytes()) {
        spend(m_context.parameters.ack_time);
        return;
    }
    const Block block{header.sequence, header.sequence + length - header.bytes()};
    extend_run(served, block, (cqe.flags & HCA_CQE_CONGESTION) != 0);
    served.timestamp = header.timestamp;
    bytes.erase(bytes.begin(), bytes.begin() + header.bytes());
    served.sack = connection.receive(block, std::move(bytes));
}

/// A gap, or a change in the marks, ends a run. So ACKs tell the sender exactly of both.
void Core::extend_run(Served& served, Block block, bool marked) {
    if (served.run && (served.run->end != block.begin || served.run_is_marked != marked ||
                       block.end - served.run->begin > m_context.parameters.offload.count())) {
        end_run(served);
    }
    served.run = {served.run.value_or(block).begin, block.end};
    served.run_is_marked = marked;
}

void Core::end_run(Served& served) {
    if (std::exchange(served.run, std::nullopt)) {
        spend(m_context.parameters.stack_time);
        Header header = header_for(served);
        header.echoes_congestion = served.run_is_marked;
        header.sack = served.sack;
        m_acknowledgements.push({served.connection.socket().peer, header});
    }
}

}  // namespace hcasim::host::tcp
