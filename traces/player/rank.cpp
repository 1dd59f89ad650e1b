#include "traces/player/rank.h"

#include <fmt/format.h>

namespace hcasim::traces {

Rank::Rank(Playback& playback, host::Driver& driver, std::uint32_t rank)
    : m_playback(playback),
      m_program(playback.graph.program_of(rank)),
      m_cpu(driver.cpu()),
      m_rank(rank),
      m_messenger(driver, rank, playback.settings, playback.tally),
      m_missing(m_program.dependency_counts()),
      m_states(m_missing.size(), State::waiting),
      m_unfinished(m_missing.size()),
      m_released(m_cpu.calendar().event<&Rank::on_released>(this)),
      m_compute_start(m_cpu.calendar().event<&Rank::on_compute_start>(this)),
      m_compute_end(m_cpu.calendar().event<&Rank::on_compute_end>(this)) {}

host::Task<> Rank::run() {
    m_last_finish = m_cpu.now();
    for (std::uint32_t index = 0; index < m_missing.size(); ++index) {
        if (operation(index).kind == Kind::flow) {
            const Flow& flow = m_playback.graph.flows[operation(index).index];
            ++m_missing[index];
            if (!flow.waits_for) {
                release_at(m_cpu.now() + flow.start, index);
            }
        } else if (m_missing[index] == 0) {
            m_ready.push(index);
        }
    }
    while (true) {
        co_await m_cpu.catch_up();
        if (!step()) {
            co_await m_messenger.endpoint().arrival().wait();
        }
    }
}

/// Does one thing, which may cost CPU time. Returns false if there is nothing to do.
bool Rank::step() {
    if (!m_messenger.finished().empty()) {
        on_message_finished(m_messenger.finished().take());
        return true;
    }
    if (!m_ready.empty()) {
        start(m_ready.take());
        return true;
    }
    return m_messenger.poll();
}

void Rank::wake() {
    m_messenger.endpoint().arrival().notify();
}

// Starting

void Rank::start(std::uint32_t index) {
    const Operation& next = operation(index);
    m_states[index] = State::running;
    switch (next.kind) {
    case Kind::compute:
        start_compute(index);
        return;
    case Kind::send:
        m_messenger.send({index}, next.peer, next.index, next.bytes);
        break;
    case Kind::receive:
        m_messenger.receive({index, 0, Ticket::Side::receive}, {next.peer, next.index}, next.bytes);
        break;
    case Kind::collective:
        start_collective(index);
        break;
    case Kind::flow: {
        m_playback.tally.flows[next.index].start = m_cpu.now();
        const bool announces = m_playback.graph.flows[next.index].fires_when_received.has_value();
        m_messenger.write({index}, next.peer, m_playback.flow_addresses[next.index], next.bytes,
                          announces ? std::optional{next.index} : std::nullopt);
        break;
    }
    }
    release_successors(index, true);
}

void Rank::start_compute(std::uint32_t index) {
    const Operation& compute = operation(index);
    if (compute.duration == Time{}) {
        // A join of dependencies, which need not wait for its stream.
        release_successors(index, true);
        finish(index);
        return;
    }
    Time& free_at = m_stream_free[compute.stream];
    const Time begin = std::max(free_at, m_cpu.now());
    free_at = begin + compute.duration;
    m_busy_until = std::max(m_busy_until, free_at);
    m_cpu.calendar().schedule(begin, m_compute_start, std::uint64_t{index});
    m_cpu.calendar().schedule(free_at, m_compute_end, std::uint64_t{index});
}

void Rank::start_collective(std::uint32_t index) {
    const CollectiveSchedule schedule(operation(index), m_rank,
                                      m_playback.settings.options.slice.count());
    m_collectives.try_emplace(index, schedule, index);
    advance_collective(index);
}

void Rank::release_at(Time when, std::uint32_t operation) {
    m_busy_until = std::max(m_busy_until, when);
    m_cpu.calendar().schedule(when, m_released, std::uint64_t{operation});
}

// Finishing

void Rank::on_released(std::uint64_t index) {
    release(static_cast<std::uint32_t>(index));
    wake();
}

void Rank::on_compute_start(std::uint64_t index) {
    if (m_computing++ == 0) {
        m_computing_since = m_cpu.calendar().now();
    }
    release_successors(static_cast<std::uint32_t>(index), true);
    wake();
}

void Rank::on_compute_end(std::uint64_t index) {
    if (--m_computing == 0) {
        m_compute_time += m_cpu.calendar().now() - m_computing_since;
    }
    finish(static_cast<std::uint32_t>(index));
    wake();
}

void Rank::on_message_finished(Ticket ticket) {
    if (ticket.side == Ticket::Side::flow_arrival) {
        m_playback.fire_trigger(*m_playback.graph.flows[ticket.owner].fires_when_received);
        return;
    }
    const Operation& owner = operation(ticket.owner);
    if (owner.kind == Kind::collective) {
        m_collectives.at(ticket.owner).on_finished(ticket);
        advance_collective(ticket.owner);
        return;
    }
    if (owner.kind == Kind::flow) {
        m_playback.tally.flows[owner.index].finish = m_cpu.now();
        if (const auto trigger = m_playback.graph.flows[owner.index].fires_when_sent) {
            m_playback.fire_trigger(*trigger);
        }
    }
    finish(ticket.owner);
}

void Rank::advance_collective(std::uint32_t index) {
    CollectiveRun& collective = m_collectives.at(index);
    collective.advance(m_messenger);
    if (collective.done()) {
        m_collectives.erase(index);
        finish(index);
    }
}

void Rank::finish(std::uint32_t index) {
    invariant(m_states[index] == State::running, "each operation finishes once");
    m_states[index] = State::finished;
    --m_unfinished;
    ++m_playback.tally.operations_finished;
    m_last_finish = m_cpu.calendar().now();
    release_successors(index, false);
}

void Rank::release_successors(std::uint32_t index, bool on_start) {
    for (const Dependency& dependency : m_program.after(index)) {
        if (dependency.on_start == on_start) {
            release(dependency.then);
        }
    }
}

void Rank::release(std::uint32_t index) {
    if (--m_missing[index] == 0) {
        m_ready.push(index);
    }
}

// Reporting

Time Rank::compute_time(Time until) const {
    const bool unaccounted = m_computing > 0 && until > m_computing_since;
    return unaccounted ? m_compute_time + (until - m_computing_since) : m_compute_time;
}

std::string Rank::describe_wait(std::uint32_t index) const {
    const Operation& stuck = operation(index);
    if (stuck.kind == Kind::collective) {
        return fmt::format("for rank {} in {} of {} bytes", m_collectives.at(index).awaited_peer(),
                           collective_names()[static_cast<std::size_t>(stuck.collective)],
                           stuck.bytes);
    }
    if (stuck.kind == Kind::flow) {
        return fmt::format("for rank {} to acknowledge a flow of {} bytes", stuck.peer,
                           stuck.bytes);
    }
    const std::string tag =
        stuck.index == kAny ? "any tag" : fmt::format("tag {}", m_playback.graph.tags[stuck.index]);
    if (stuck.kind == Kind::send) {
        return fmt::format("for rank {} to receive {} bytes with {}", stuck.peer, stuck.bytes, tag);
    }
    const std::string source = stuck.peer == kAny ? "any rank" : fmt::format("rank {}", stuck.peer);
    return fmt::format("for a message from {} with {}", source, tag);
}

std::vector<std::string> Rank::waits() const {
    std::vector<std::string> sentences;
    for (std::uint32_t index = 0; index < m_states.size(); ++index) {
        if (m_states[index] != State::running || operation(index).kind == Kind::compute) {
            continue;
        }
        const std::uint32_t line = operation(index).line;
        const std::string place =
            line == 0 ? "" : fmt::format(", at line {} of {}", line, m_playback.graph.origin);
        sentences.push_back(fmt::format("rank {} waits {}{}", m_rank, describe_wait(index), place));
    }
    if (sentences.empty() && m_messenger.awaits_completions()) {
        sentences.push_back(
            fmt::format("rank {} waits for its last messages to be acknowledged", m_rank));
    }
    return sentences;
}

}  // namespace hcasim::traces
