#include "traces/player/nccl/pacer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

namespace hcasim::traces::nccl {

/// An exchange within a node lasts until its unluckiest channel is done, which no pace foretells.
Pacer::Pacer(Stretches& stretches, const Plan& plan, const Traffic& whole)
    : m_stretches(stretches),
      m_members(plan.layout().shape.ranks),
      m_may_cut(plan.layout().shape.nodes > 1 || !is_exchange(plan.collective())),
      m_is_wire_bound(plan.choice().algorithm == Algorithm::ring && !has_root(plan.collective()) &&
                      plan.layout().shape.nodes == m_members),
      m_unsent(whole) {}

void Pacer::on_launch() {
    if (m_launched++ == 0) {
        m_track = m_stretches.add(*this);
    }
}

void Pacer::on_end() {
    if (++m_ended == m_members) {
        m_stretches.remove(m_track);
    }
}

void Pacer::restart() {
    ++m_epoch;
    m_steps = 0;
    m_stretches.disturb();
}

Strand& Pacer::join(const Routine& routine, Strand::Runner& runner) {
    Strand& strand = m_strands.try_emplace(routine.strand, routine, m_is_wire_bound).first->second;
    strand.runners.push_back(&runner);
    ++m_runners;
    m_period += strand.unit();
    restart();
    return strand;
}

void Pacer::leave(const Routine& routine, const Strand::Runner& runner) {
    const auto entry = m_strands.find(routine.strand);
    std::erase(entry->second.runners, &runner);
    --m_runners;
    m_period -= entry->second.unit();
    if (entry->second.runners.empty() && entry->second.gaps().empty()) {
        m_strands.erase(entry);
    }
    restart();
}

std::uint64_t Pacer::advance(Strand& strand, Strand::Runner& runner, std::uint64_t position) {
    const bool was_in_last_loop = strand.is_in_last_loop();
    const bool counts = strand.counts(position);
    position = strand.advance(position);
    if (strand.is_in_last_loop() != was_in_last_loop) {
        restart();
    } else if (counts) {
        count_step(strand, runner);
    }
    return position;
}

void Pacer::count_step(Strand& strand, Strand::Runner& runner) {
    runner.steps = steps_of(runner) + 1;
    runner.epoch = m_epoch;
    if (std::exchange(strand.epoch, m_epoch) != m_epoch) {
        strand.beats.clear();
        strand.steps_of_beat = 0;
    }
    if (m_is_wire_bound && ++strand.steps_of_beat == strand.unit() * strand.runners.size()) {
        strand.beats.push_back(m_stretches.now());
        strand.steps_of_beat = 0;
    }
    if (++m_steps % m_period == 0) {
        mark();
    }
}

/// While buffers fill, some of a strand's routines run ahead of the pace that they will settle at.
void Pacer::mark() {
    std::uint64_t of_slowest = 0;
    for (const auto& [number, strand] : m_strands) {
        std::uint64_t least = m_steps;
        for (const Strand::Runner* runner : strand.runners) {
            least = std::min(least, steps_of(*runner));
        }
        of_slowest += least * strand.runners.size();
    }
    m_stretches.mark(m_track,
                     {static_cast<double>(m_steps), static_cast<double>(m_steps - of_slowest)});
}

/// In steps for each routine, over the epoch. A long skip would magnify what chance has made of a
/// pace, so one that is near the mean of its kind is taken to be that mean. Within a node chance is
/// all that differs, but between nodes a strand may have a slower path.
Pacer::Paces Pacer::paces() {
    Paces all;
    std::array<double, 2> steps{};
    std::array<double, 2> runners{};
    for (auto& [number, strand] : m_strands) {
        double own = 0;
        for (const Strand::Runner* runner : strand.runners) {
            own += static_cast<double>(steps_of(*runner));
        }
        if (own > 0) {
            const auto count = static_cast<double>(strand.runners.size());
            all.emplace_back(&strand, own / count);
            steps[strand.crosses_nodes ? 1 : 0] += own;
            runners[strand.crosses_nodes ? 1 : 0] += count;
        }
    }
    for (auto& [strand, pace] : all) {
        const std::size_t kind = strand->crosses_nodes ? 1 : 0;
        const double mean = steps[kind] / runners[kind];
        const double chance = strand->crosses_nodes ? 0.02 * mean : 3 * std::sqrt(mean);
        pace = std::abs(pace - mean) <= strand->unit() + chance ? mean : pace;
    }
    return all;
}

/// The same, from the times of the strands' beats. Empty until each has had enough.
Pacer::Paces Pacer::timed_paces() {
    constexpr std::size_t kLeastSteps = 9;
    constexpr std::size_t kLeastLoops = 4;
    Paces all;
    double total = 0;
    for (auto& [number, strand] : m_strands) {
        if (strand.runners.empty()) {
            continue;
        }
        const std::size_t least = strand.unit() == 1 ? kLeastSteps : kLeastLoops;
        if (strand.epoch != m_epoch || strand.beats.size() < least) {
            return {};
        }
        const std::span settled = std::span(strand.beats).subspan(strand.beats.size() / 3);
        const double pace = static_cast<double>((settled.size() - 1) * strand.unit()) /
                            std::max((settled.back() - settled.front()).in_ns(), 1.0);
        all.emplace_back(&strand, pace);
        total += pace * static_cast<double>(strand.runners.size());
    }
    for (auto& [strand, pace] : all) {
        pace *= static_cast<double>(m_steps) / total;
    }
    return all;
}

double Pacer::cut(double wanted, bool for_real) {
    // With fewer steps, where the routines happen to stand in them would bend the pace.
    constexpr std::uint64_t kLeastSteps = 48;
    if (!m_may_cut || m_launched < m_members || m_runners == 0 ||
        m_steps < (m_is_wire_bound ? 1 : kLeastSteps * m_runners) || wanted <= 0) {
        return 0;
    }
    const Paces all = m_is_wire_bound ? timed_paces() : paces();
    double epochs = wanted / static_cast<double>(m_steps);
    for (const auto& [strand, pace] : all) {
        epochs = std::min(epochs, static_cast<double>(strand->room()) / pace);
    }
    double total = 0;
    for (const auto& [strand, pace] : all) {
        const auto due =
            static_cast<std::uint64_t>(std::max(epochs * pace + strand->owed + 1e-6, 0.0));
        std::uint64_t steps = std::min(due, strand->room()) / strand->unit() * strand->unit();
        if (for_real) {
            steps = strand->cut(steps);
            strand->owed -= static_cast<double>(steps);
        }
        total += static_cast<double>(steps * strand->runners.size());
    }
    for (const auto& [strand, pace] : all) {
        strand->owed += for_real ? total / static_cast<double>(m_steps) * pace : 0;
    }
    return total;
}

}  // namespace hcasim::traces::nccl
