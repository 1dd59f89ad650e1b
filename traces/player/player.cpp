#include "traces/player/player.h"

namespace hcasim::traces {

Player::Player(Job& job, const PlayerSettings& settings, std::span<host::Driver* const> drivers,
               ScaleUpNetwork& scale_up)
    : m_playback{job.graph, settings, job.scheduler, job.whereabouts},
      m_calendar(drivers[0]->cpu().calendar()),
      m_plan(std::move(job.connections)),
      m_firings(job.graph.triggers.size()) {
    m_playback.fire_trigger = Callback<std::uint32_t>::to<&Player::fire>(this);
    m_playback.tally.spans = job.spans;
    job.whereabouts.scale_up = &scale_up;
    for (std::uint32_t rank = 0; rank < job.graph.ranks; ++rank) {
        m_ranks.push_back(std::make_unique<Rank>(m_playback, *drivers[job.whereabouts.hosts[rank]],
                                                 rank, job.slowness[rank]));
    }
    place_flows();
    limit_wildcards();
}

/// A traced collective has become plain messages, which MPI would have kept from its wildcards. So
/// wildcards get only the messages that a rank's exact receives do not need.
void Player::limit_wildcards() {
    const Graph& graph = m_playback.graph;
    const auto is_wildcard = [](const Operation& operation) {
        return operation.kind == Kind::receive &&
               (operation.peer == kAny || operation.index == kAny);
    };
    std::vector<bool> has_wildcards;
    for (const Program& program : graph.programs) {
        has_wildcards.push_back(std::ranges::any_of(program.operations(), is_wildcard));
    }
    if (std::ranges::count(has_wildcards, true) == 0) {
        return;
    }
    std::map<std::uint32_t, std::map<Envelope, std::int64_t>> spare;
    for (std::uint32_t rank = 0; rank < graph.ranks; ++rank) {
        for (const Operation& operation : graph.program_of(rank).operations()) {
            const std::uint32_t peer = graph.peer_of(operation, rank);
            if (operation.kind == Kind::send && has_wildcards[graph.program_number(peer)]) {
                ++spare[peer][{rank, operation.index}];
            } else if (operation.kind == Kind::receive && !is_wildcard(operation) &&
                       has_wildcards[graph.program_number(rank)]) {
                --spare[rank][{peer, operation.index}];
            }
        }
    }
    for (const auto& [rank, envelopes] : spare) {
        for (const auto& [envelope, count] : envelopes) {
            m_ranks[rank]->messenger().matcher().limit_wildcards(envelope,
                                                                 std::max<std::int64_t>(count, 0));
        }
    }
}

void Player::place_flows() {
    std::vector<std::uint32_t> flows_from(m_ranks.size());
    m_playback.tally.flows.resize(m_playback.graph.flows.size());
    for (const Flow& flow : m_playback.graph.flows) {
        host::PayloadSpace& space = m_ranks[flow.destination]->messenger().endpoint().payload();
        const std::uint64_t address = space.allocate(flow.bytes);
        space.expect(address, flow.bytes,
                     {m_playback.whereabouts.hosts[flow.source],
                      host::PayloadSpace::source_for(flow.destination, address)});
        m_playback.flow_addresses.push_back(address);
        m_flow_operations.push_back(flows_from[flow.source]++);
    }
}

void Player::set_up() {
    for (std::size_t rank = 0; rank < m_ranks.size(); ++rank) {
        m_tasks.push_back(m_ranks[rank]->messenger().endpoint().open(m_plan[rank]));
        m_tasks.back().start();
    }
}

bool Player::is_set_up() const {
    return std::all_of(m_tasks.begin(), m_tasks.end(),
                       [](const auto& task) { return task.done(); });
}

void Player::start() {
    m_plan = {};
    for (std::size_t rank = 0; rank < m_ranks.size(); ++rank) {
        m_tasks[rank] = m_ranks[rank]->run();
        m_tasks[rank].start();
    }
}

void Player::fire(std::uint32_t trigger) {
    const Graph& graph = m_playback.graph;
    for (const std::uint32_t flow : graph.triggers[trigger].released_by(++m_firings[trigger])) {
        m_ranks[graph.flows[flow].source]->release_at(
            m_calendar.now() + m_playback.settings.trigger_delay, m_flow_operations[flow]);
    }
}

bool Player::finished() const {
    return std::all_of(m_ranks.begin(), m_ranks.end(),
                       [](const auto& rank) { return rank->finished(); });
}

Time Player::last_finish() const {
    Time last;
    for (const auto& rank : m_ranks) {
        last = std::max(last, rank->last_finish());
    }
    return last;
}

Time Player::busy_until() const {
    Time last;
    for (const auto& rank : m_ranks) {
        last = std::max(last, rank->busy_until());
    }
    return last;
}

std::vector<std::string> Player::waits() const {
    std::vector<std::string> all;
    for (const auto& rank : m_ranks) {
        const std::vector<std::string> own = rank->waits();
        all.insert(all.end(), own.begin(), own.end());
    }
    return all;
}

}  // namespace hcasim::traces
