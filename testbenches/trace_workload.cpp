#include "testbenches/trace_workload.h"

#include <fmt/format.h>

#include <cmath>

namespace hcasim::bench {
namespace {

double bytes_sent_by(const traces::Program& program) {
    double total = 0;
    for (const traces::Operation& operation : program.operations()) {
        const auto bytes = static_cast<double>(operation.bytes);
        if (operation.kind == traces::Kind::collective) {
            const double passes = operation.collective == traces::Collective::allreduce ? 2 : 1;
            total += bytes * passes * (operation.group.size - 1) / operation.group.size;
        } else if (operation.kind != traces::Kind::receive) {
            total += bytes;
        }
    }
    return total;
}

}  // namespace

TraceWorkload::TraceWorkload(traces::Graph graph, const traces::PlayerOptions& options, Kind kind)
    : m_graph(std::move(graph)), m_plan(traces::plan_connections(m_graph, options)), m_kind(kind) {
    for (const traces::Program& program : m_graph.programs) {
        m_expected_bytes +=
            bytes_sent_by(program) * (m_graph.programs.size() == 1 ? m_graph.ranks : 1);
    }
}

void TraceWorkload::set_up(const Config& config, std::span<host::Driver* const> drivers) {
    const traces::PlayerSettings settings{
        config.player, config.policy, config.payload,
        config.player.trigger_delay.value_or(config.hca.link.cable_latency()), config.tcp};
    m_player = std::make_unique<traces::Player>(m_graph, std::move(m_plan), settings, drivers);
    m_player->set_up();
}

std::vector<std::pair<std::uint32_t, std::uint32_t>> TraceWorkload::pairs() const {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> all;
    for (std::uint32_t rank = 0; rank < m_plan.size(); ++rank) {
        for (const traces::Connection connection : m_plan[rank].connections) {
            all.emplace_back(rank, connection.peer);
        }
    }
    return all;
}

host::tcp::Counters TraceWorkload::tcp_counters() const {
    host::tcp::Counters total;
    for (const auto& rank : m_player->ranks()) {
        accumulate(total, rank->messenger().endpoint().tcp_counters());
    }
    return total;
}

void TraceWorkload::report(Result& result, Time time_zero) const {
    const traces::Tally& tally = m_player->tally();
    const bool complete = result.status == RunStatus::ok;
    result.notes = m_graph.notes;
    result.ranks = m_graph.ranks;
    result.messages = tally.messages;
    result.bytes = tally.bytes;
    result.protocol_messages = tally.protocol_messages;
    result.latency = tally.latency;
    result.breakdown = breakdown(result, time_zero);

    for (std::size_t index = 0; index < tally.flows.size(); ++index) {
        const traces::Flow& flow = m_graph.flows[index];
        if (const auto [start, finish] = tally.flows[index]; finish != Time::never()) {
            result.flows.push_back(
                {flow.source, flow.destination, flow.bytes, start - time_zero, finish - start});
        }
    }

    std::uint64_t unreceived = 0;
    for (const auto& rank : m_player->ranks()) {
        const host::PayloadSpace& space = rank->messenger().endpoint().payload();
        result.payload.verified_bytes += space.totals().verified_bytes;
        result.payload.mismatches +=
            space.totals().mismatches + (complete ? space.still_expected() : 0);
        unreceived += rank->messenger().unmatched_messages();
    }
    if (unreceived > 0 && !result.interrupted) {
        result.notes.push_back(
            fmt::format("{} messages arrived that no receive matched", unreceived));
    }
    result.wants_slowdown = m_kind == Kind::random_flows;
    if (m_kind == Kind::collective && complete) {
        result.rows.push_back(collective_row(result.sim_time));
    }
}

Breakdown TraceWorkload::breakdown(const Result& result, Time time_zero) const {
    const Time end = time_zero + result.sim_time;
    double compute_ps = 0;
    double exposed_ps = 0;
    for (const auto& rank : m_player->ranks()) {
        const Time until = rank->finished() ? std::max(rank->last_finish(), time_zero) : end;
        const Time compute = rank->compute_time(until);
        compute_ps += static_cast<double>(compute.in_ps());
        exposed_ps += static_cast<double>((until - time_zero - compute).in_ps());
    }
    return {Time::ps(std::llround(compute_ps / m_graph.ranks)),
            Time::ps(std::llround(exposed_ps / m_graph.ranks))};
}

ResultRow TraceWorkload::collective_row(Time total) const {
    const std::vector<traces::Operation>& operations = m_graph.programs.front().operations();
    const traces::Operation& operation = operations.front();
    const double time_ns = total.in_ns() / static_cast<double>(operations.size());
    const double algorithm_gbs = time_ns > 0 ? static_cast<double>(operation.bytes) / time_ns : 0;
    const double factor = traces::bus_bandwidth_factor(operation.collective, m_graph.ranks);
    return {operation.bytes,
            operations.size(),
            {{"time_us", time_ns / 1000},
             {"algbw_gbs", algorithm_gbs},
             {"busbw_gbs", algorithm_gbs * factor}}};
}

}  // namespace hcasim::bench
