#include "traces/player/nccl/streams.h"

#include "models/base/random.h"

namespace hcasim::traces::nccl {

Streams::Streams(Runtime& runtime, const Graph& graph, std::uint32_t rank, host::Driver& driver,
                 Listener listener)
    : m_device(runtime, rank, &driver),
      m_graph(graph),
      m_program(graph.program_of(rank)),
      m_listener(listener) {}

void Streams::start() {
    if (m_device.proxy != nullptr) {
        m_device.proxy->start();
    }
    for (const Operation& receive : m_program.operations()) {
        if (receive.kind == Kind::receive && carries_messages()) {
            advance(stream_of(receive));
        }
    }
}

// Collectives

std::optional<std::uint32_t> Streams::take_turn(std::uint32_t group) {
    CollectiveStream& stream = m_collectives[group];
    const std::vector<std::uint32_t>& numbers =
        m_device.runtime.planner.order().collectives(group, m_device.rank);
    if (stream.next == numbers.size()) {
        return std::nullopt;
    }
    const auto entry = stream.waiting.extract(numbers[stream.next]);
    return entry.empty() ? std::nullopt : std::optional(entry.mapped());
}

bool Streams::ask_for_turn(std::uint32_t collective) {
    const Operation& own = operation(collective);
    m_collectives[own.group].waiting[own.index] = collective;
    return take_turn(own.group).has_value();
}

std::optional<std::uint32_t> Streams::pass_turn(std::uint32_t collective) {
    const std::uint32_t group = operation(collective).group;
    ++m_collectives[group].next;
    return take_turn(group);
}

void Streams::launch(std::uint32_t collective, const Plan& plan, Pacer* pacer, bool is_resumed) {
    std::optional<Kernel>& kernel = m_collectives[operation(collective).group].kernel;
    const auto on_end = [this, &kernel, collective] {
        kernel.reset();
        m_listener.on_finished(collective);
    };
    kernel.emplace(m_device, plan,
                   Kernel::Launch{mix(operation(collective).index), pacer, is_resumed, {}, on_end});
}

std::optional<std::uint32_t> Streams::awaited_peer(std::uint32_t collective) const {
    const Operation& own = operation(collective);
    const CollectiveStream& stream = m_collectives.at(own.group);
    if (stream.waiting.contains(own.index)) {
        return std::nullopt;
    }
    return stream.kernel ? stream.kernel->awaited_peer() : m_device.rank;
}

// Messages

Streams::MessageStream& Streams::stream_of(const Operation& message) {
    const std::uint32_t rank = m_device.rank;
    const std::uint32_t peer = m_graph.peer_of(message, rank);
    const bool sends = message.kind == Kind::send;
    const Order::Pair pair = sends ? Order::Pair{rank, peer} : Order::Pair{peer, rank};
    const auto [entry, is_new] = m_messages.try_emplace(pair);
    if (is_new) {
        entry->second = {pair, sends, &m_device.runtime.planner.order().messages().at(pair)};
    }
    return entry->second;
}

void Streams::start_message(std::uint32_t index) {
    if (m_arrived.erase(index) > 0) {
        m_listener.on_matched(index);
        m_listener.on_finished(index);
        return;
    }
    m_started.insert(index);
    MessageStream& stream = stream_of(operation(index));
    if (stream.has_data && stream.operation() == index) {
        m_listener.on_matched(index);
    }
    advance(stream);
}

/// A buffered send stands for one in a group with its rank's receives. It must not wait for the
/// receiver's program, so the receiver takes it in unasked.
void Streams::advance(MessageStream& stream) {
    if (stream.kernel || stream.next == stream.messages->size()) {
        return;
    }
    const Message& message = stream.message();
    if (!m_started.contains(stream.operation()) && (stream.sends || !message.is_buffered)) {
        return;
    }
    const Plan plan = m_device.runtime.planner.plan_of(stream.pair, message);
    Kernel::Launch launch{mix(stream.pair.second, stream.next), pacer_for(message, plan)};
    launch.on_end = [this, &stream] {
        on_message_end(stream);
    };
    if (!stream.sends) {
        launch.on_first_data = [this, &stream] {
            stream.has_data = true;
            if (m_started.contains(stream.operation())) {
                m_listener.on_matched(stream.operation());
            }
        };
    }
    stream.kernel = std::make_unique<Kernel>(m_device, plan, std::move(launch));
}

Pacer* Streams::pacer_for(const Message& message, const Plan& plan) {
    Runtime& runtime = m_device.runtime;
    if (runtime.stretches == nullptr) {
        return nullptr;
    }
    if (const auto found = runtime.pacers.find(&message); found != runtime.pacers.end()) {
        return &found->second;
    }
    const Traffic whole = runtime.rules.traffic_of(runtime.planner, plan);
    return &runtime.pacers.try_emplace(&message, *runtime.stretches, plan, whole).first->second;
}

void Streams::on_message_end(MessageStream& stream) {
    Runtime& runtime = m_device.runtime;
    stream.kernel.reset();
    const auto pacer = runtime.pacers.find(&stream.message());
    if (pacer != runtime.pacers.end() && pacer->second.is_over()) {
        runtime.ledger->traffic.add(pacer->second.unsent());
        runtime.pacers.erase(pacer);
    }
    if (m_started.erase(stream.operation()) > 0) {
        m_listener.on_finished(stream.operation());
    } else {
        m_arrived.insert(stream.operation());
    }
    stream.has_data = false;
    ++stream.next;
    advance(stream);
}

}  // namespace hcasim::traces::nccl
