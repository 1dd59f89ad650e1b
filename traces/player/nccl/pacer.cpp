#include "traces/player/nccl/pacer.h"

#include <algorithm>
#include <cmath>

namespace hcasim::traces::nccl {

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
    Strand& strand = m_strands.try_emplace(routine.strand, routine).first->second;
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
    position = strand.advance(position);
    runner.steps = steps_of(runner) + 1;
    runner.epoch = m_epoch;
    if (strand.is_in_last_loop() != was_in_last_loop) {
        restart();
    } else if (++m_steps % m_period == 0) {
        mark();
    }
    return position;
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
    m_stretches.mark(m_track, static_cast<double>(m_steps),
                     static_cast<double>(m_steps - of_slowest));
}

/// In steps for each routine, over the epoch. A strand that differs from the mean by no more than
/// the count's own coarseness is taken to be at the mean, for a long skip would magnify that.
double Pacer::pace_of(const Strand& strand) const {
    if (strand.runners.empty()) {
        return 0;
    }
    std::uint64_t steps = 0;
    for (const Strand::Runner* runner : strand.runners) {
        steps += steps_of(*runner);
    }
    const double own = static_cast<double>(steps) / static_cast<double>(strand.runners.size());
    const double mean = static_cast<double>(m_steps) / static_cast<double>(m_runners);
    return own > 0 && std::abs(own - mean) <= strand.unit() + 0.02 * mean ? mean : own;
}

double Pacer::cut(double wanted, bool for_real) {
    if (m_launched < m_members || m_steps == 0 || wanted <= 0) {
        return 0;
    }
    std::vector<std::pair<Strand*, double>> paces;
    double all_steps = 0;
    double epochs = wanted / static_cast<double>(m_steps);
    for (auto& [number, strand] : m_strands) {
        if (const double pace = pace_of(strand); pace > 0) {
            paces.emplace_back(&strand, pace);
            all_steps += pace * static_cast<double>(strand.runners.size());
            epochs = std::min(epochs, static_cast<double>(strand.room()) / pace);
        }
    }
    double total = 0;
    for (const auto& [strand, pace] : paces) {
        const auto due =
            static_cast<std::uint64_t>(std::max(epochs * pace + strand->owed + 1e-6, 0.0));
        std::uint64_t steps = std::min(due, strand->room()) / strand->unit() * strand->unit();
        if (for_real) {
            steps = strand->cut(steps);
            strand->owed -= static_cast<double>(steps);
        }
        total += static_cast<double>(steps * strand->runners.size());
    }
    for (const auto& [strand, pace] : paces) {
        strand->owed += for_real ? total / all_steps * pace : 0;
    }
    return total;
}

}  // namespace hcasim::traces::nccl
