#include "traces/player/fast/phases.h"

#include <algorithm>
#include <utility>

namespace hcasim::traces {
namespace {

/// A longer one is not kept. This bounds the memory.
constexpr std::size_t kMostCollectives = 1024;

Time distance(Time first, Time second) {
    return std::max(first, second) - std::min(first, second);
}

}  // namespace

Phases::Phases(Clock& clock, Ledger& ledger)
    : m_clock(clock), m_ledger(ledger), m_due(clock.calendar().event<&Phases::on_due>(this)) {}

void Phases::at(Time when, std::function<void()> action) {
    m_clock.schedule(std::max(when, m_clock.now()), m_due, m_actions.add(std::move(action)));
}

bool Phases::can_replay(const History& history) const {
    Hardware& hardware = m_ledger.hardware();
    return history.agreements >= history.agreements_needed &&
           history.last->changes == hardware.changes() &&
           history.last->duration < hardware.time_to_change();
}

void Phases::begin(const Shape& shape, std::uint32_t line) {
    if (m_latest) {
        count(*m_latest);
    }
    const auto [of_line, is_new] = m_line_histories.try_emplace({shape, line});
    m_latest = std::make_shared<Run>(
        Run{is_new ? &m_histories[shape] : &of_line->second, &of_line->second, m_clock.now()});
    Run& run = *m_latest;
    run.is_spoilt = m_messages > 0;
    run.changes = m_ledger.hardware().changes();
    if (run.is_spoilt || !can_replay(*run.history)) {
        // Counters are dear to read, and most phases of some traces never recur.
        if (!run.is_spoilt && run.history->last) {
            run.counters = m_ledger.read();
            run.counters += m_ledger.counters;
        }
        return;
    }
    run.record = run.history->last;
    run.takers.resize(run.record->outcomes.size());
    for (std::size_t index = 0; index < run.takers.size(); ++index) {
        const Outcome& outcome = run.record->outcomes[index];
        at(run.start + std::ranges::max(outcome.starts) + run.record->tolerance(),
           [this, own = m_latest, index] {
               if (own->takers[index] == nullptr || !own->takers[index]->have_all_started()) {
                   abandon(*own);
               }
           });
    }
}

void Phases::admit(const std::shared_ptr<SharedCollective>& collective, const Shape& shape,
                   std::uint32_t line) {
    // The last members of one phase may still be finishing when the first begin the next.
    if (!m_latest || m_latest->open == 0) {
        begin(shape, line);
    }
    Run& run = *m_latest;
    Entry& entry = m_entries[collective.get()] = {collective, m_latest};
    for (std::size_t index = 0; index < run.takers.size() && !run.is_spoilt; ++index) {
        if (run.takers[index] == nullptr && run.record->outcomes[index].shape == shape) {
            run.takers[index] = collective.get();
            entry.outcome = &run.record->outcomes[index];
            break;
        }
    }
    if (entry.outcome == nullptr) {
        abandon(run);
        collective->send(1);
    }
    ++run.open;
    ++run.unfinished;
    run.is_spoilt = run.is_spoilt || run.collectives.size() == kMostCollectives;
    if (!run.is_spoilt) {
        run.collectives.emplace_back(shape, collective);
    }
}

void Phases::on_start(const SharedCollective& collective, std::uint32_t place) {
    const Entry& entry = m_entries.at(&collective);
    if (collective.is_sending()) {
        return;
    }
    const Outcome& outcome = *entry.outcome;
    if (distance(m_clock.now() - entry.run->start, outcome.starts[place]) >
        entry.run->record->tolerance()) {
        abandon(*entry.run);
    }
    at(entry.run->start + outcome.finishes[place], [own = entry.collective, place] {
        if (!own->is_sending()) {
            own->end_unsent(place);
        }
    });
}

void Phases::note_message(int change) {
    m_messages += change;
    if (change > 0 && m_latest && m_latest->open > 0) {
        abandon(*m_latest);
        m_latest->is_spoilt = true;
    }
}

/// What no member has finished goes back to packets, with the share that it had yet to do.
void Phases::abandon(Run& run) {
    if (!run.record || std::exchange(run.is_spoilt, true)) {
        return;
    }
    run.history->agreements = 0;
    run.history->agreements_needed *= 2;
    const Time elapsed = std::min(m_clock.now() - run.start, run.record->duration);
    m_ledger.counters += run.record->counters * (elapsed.in_ns() / run.record->duration.in_ns());
    m_ledger.time_reused += elapsed;
    for (const auto& [shape, collective] : run.collectives) {
        if (collective->can_be_sent()) {
            const Outcome& outcome = *m_entries.at(collective.get()).outcome;
            const Time start = std::ranges::max(outcome.starts);
            const double whole = (std::ranges::max(outcome.finishes) - start).in_ns();
            const double done =
                collective->have_all_started() ? (elapsed - start).in_ns() / whole : 0;
            collective->send(1 - std::clamp(done, 0.0, 1.0));
        }
    }
}

void Phases::on_finish(const SharedCollective& collective) {
    const std::shared_ptr<Run> run = m_entries.at(&collective).run;
    run->open -= collective.finished() == 1 ? 1 : 0;
    if (collective.have_all_finished()) {
        m_entries.erase(&collective);
        if (--run->unfinished == 0) {
            end(*run);
        }
    }
}

/// Counts until the next phase begins, if that is sooner than its own end.
void Phases::count(Run& run) {
    if (run.counters.size() > 0 && !std::exchange(run.has_counted, true)) {
        run.counters = m_ledger.read() + m_ledger.counters - run.counters;
    }
}

void Phases::end(Run& run) {
    if (run.is_spoilt) {
        return;
    }
    if (run.record) {
        m_ledger.counters += run.record->counters;
        m_ledger.time_reused += run.record->duration;
        ++m_ledger.phases_reused;
        *run.of_line = *run.history;
        return;
    }
    count(run);
    auto record =
        std::make_shared<Record>(Record{{}, m_clock.now() - run.start, run.counters, run.changes});
    for (const auto& [shape, collective] : run.collectives) {
        Outcome& outcome = record->outcomes.emplace_back(Outcome{shape});
        for (const SharedCollective::Member& member : collective->members()) {
            outcome.starts.push_back(member.start - run.start);
            outcome.finishes.push_back(member.finish - run.start);
        }
    }
    History& history = *run.history;
    const bool agrees =
        run.has_counted && !m_ledger.needs_packets() && agree(*history.last, *record);
    history.agreements = agrees ? history.agreements + 1 : 0;
    history.last = record;
    *run.of_line = history;
}

/// Two collectives that share a link may swap places, so finishes need only agree on average.
bool Phases::agree(const Record& first, const Record& second) {
    const Time tolerance = first.tolerance();
    const auto near = [tolerance](Time one, Time other) {
        return distance(one, other) <= tolerance;
    };
    Time total;
    std::int64_t members = 0;
    const auto are_alike = [&](const Outcome& one, const Outcome& other) {
        if (one.shape != other.shape || !std::ranges::equal(one.starts, other.starts, near)) {
            return false;
        }
        for (std::size_t place = 0; place < one.finishes.size(); ++place, ++members) {
            total += distance(one.finishes[place], other.finishes[place]);
        }
        return true;
    };
    return first.changes == second.changes && near(first.duration, second.duration) &&
           std::ranges::equal(first.outcomes, second.outcomes, are_alike) &&
           total / members <= tolerance / 2;
}

}  // namespace hcasim::traces
