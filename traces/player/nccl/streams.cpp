#include "traces/player/nccl/streams.h"

#include <utility>

#include "models/base/random.h"
#include "traces/player/nccl/recurrences.h"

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

void Streams::launch_kernel(std::uint32_t collective, const Plan& plan, Pacer* pacer,
                            bool is_resumed, std::function<void()> on_gone) {
    std::optional<Kernel>& kernel = m_collectives[operation(collective).group].kernel;
    const auto on_end = [&kernel, then = std::move(on_gone)] {
        kernel.reset();
        then();
    };
    kernel.emplace(m_device, plan,
                   Kernel::Launch{mix(operation(collective).index), pacer, is_resumed, {}, on_end});
}

void Streams::launch(std::uint32_t collective, const Plan& plan, Pacer* pacer, bool is_resumed) {
    launch_kernel(collective, plan, pacer, is_resumed,
                  [this, collective] { m_listener.on_finished(collective); });
}

void Streams::start_collective(std::uint32_t collective, const Plan& plan) {
    const Runtime& runtime = m_device.runtime;
    if (runtime.recurrences == nullptr || plan.moves_nothing()) {
        launch(collective, plan, nullptr, false);
        return;
    }
    const auto launch_own = [this, collective](const Plan& own, Pacer* pacer,
                                               std::function<void()> on_gone) {
        launch_kernel(collective, own, pacer, false, std::move(on_gone));
    };
    const auto end = [this, collective] {
        m_listener.on_finished(collective);
    };
    runtime.recurrences->start(runtime, plan, operation(collective).index, m_device.rank,
                               {launch_own, end});
}

std::optional<std::uint32_t> Streams::awaited_peer(std::uint32_t collective) const {
    const Operation& own = operation(collective);
    const CollectiveStream& stream = m_collectives.at(own.group);
    if (stream.waiting.contains(own.index)) {
        return std::nullopt;
    }
    const Runtime& runtime = m_device.runtime;
    if (!stream.kernel && runtime.recurrences != nullptr) {
        return runtime.recurrences->absentee(runtime.planner.plan_of(own, m_device.rank), own.index)
            .value_or(m_device.rank);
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
    if (stream.is_busy || stream.next == stream.messages->size()) {
        return;
    }
    const Message& message = stream.message();
    if (!m_started.contains(stream.operation()) && (stream.sends || !message.is_buffered)) {
        return;
    }
    stream.is_busy = true;
    const Runtime& runtime = m_device.runtime;
    const Plan plan = runtime.planner.plan_of(stream.pair, message);
    const auto end = [this, &stream] {
        on_message_end(stream);
    };
    if (runtime.recurrences == nullptr) {
        launch_message(stream, plan, pacer_for(message, plan), end);
        return;
    }
    const auto launch_own = [this, &stream](const Plan& own, Pacer* pacer,
                                            std::function<void()> on_gone) {
        launch_message(stream, own, pacer, std::move(on_gone));
    };
    runtime.recurrences->start(runtime, plan, stream.next, m_device.rank, {launch_own, end});
}

void Streams::launch_message(MessageStream& stream, const Plan& plan, Pacer* pacer,
                             std::function<void()> on_gone) {
    Kernel::Launch launch{mix(stream.pair.second, stream.next), pacer};
    launch.on_end = [&stream, then = std::move(on_gone)] {
        stream.kernel.reset();
        then();
    };
    launch.on_first_data = [this, &stream] {
        on_data(stream);
    };
    stream.kernel = std::make_unique<Kernel>(m_device, plan, std::move(launch));
}

void Streams::on_data(MessageStream& stream) {
    if (!stream.sends && !std::exchange(stream.has_data, true) &&
        m_started.contains(stream.operation())) {
        m_listener.on_matched(stream.operation());
    }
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
    on_data(stream);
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
    stream.is_busy = false;
    stream.has_data = false;
    ++stream.next;
    advance(stream);
}

}  // namespace hcasim::traces::nccl
