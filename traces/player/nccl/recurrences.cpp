#include "traces/player/nccl/recurrences.h"

#include <cmath>
#include <utility>

namespace hcasim::traces::nccl {
namespace {

/// Members whose finishes are this close, as a share of the whole, finish together.
constexpr double kGrain = 1.0 / 256;

double total_work(const Crowd::Member& member, Time now) {
    const auto [alone, among_others] = member.work_until(now);
    return alone + among_others;
}

Time from_ns(double ns) {
    return Time::ps(std::llround(std::max(ns, 0.0) * 1000));
}

}  // namespace

Recurrences::Recurrences(Clock& clock, Ledger& ledger, Stretches& stretches)
    : m_clock(clock),
      m_ledger(ledger),
      m_stretches(stretches),
      m_due(clock.calendar().event<&Recurrences::on_due>(this)) {}

Recurrences::RunId Recurrences::id_of(const Plan& plan, std::uint64_t number) {
    return {&plan.layout(), number, plan.is_message() ? plan.root() : kAny};
}

bool Recurrences::ends_before_change(const Habit& habit, const Timing& timing) const {
    // Others may yet slow it.
    constexpr double kMargin = 4;
    const Time room =
        habit.whole.far_bytes == 0 ? Time::never() : m_ledger.hardware().time_to_change();
    return room == Time::never() || (timing.samples > 0 && from_ns(kMargin * timing.work) < room);
}

/// A measurement that is under way will be over by the time that the last member starts.
bool Recurrences::is_known(const Habit& habit, bool is_last) const {
    const std::uint32_t tries = habit.tries[habit.last_company] + (is_last ? 0 : habit.under_way);
    return habit.can_be_held && tries >= habit.tries_needed() &&
           ends_before_change(habit, habit.timing_in(habit.last_company));
}

/// Of its kin, one that began no later will be measured by the time that it should end.
bool Recurrences::can_borrow(const Habit& habit, bool is_last) const {
    const Kin* kin = habit.kin;
    return habit.can_be_held && kin != nullptr && habit.last_company == 0 &&
           kin->alone.samples + (is_last ? kin->begun : kin->launched) >= habit.tries_needed() &&
           ends_before_change(habit, kin->alone);
}

void Recurrences::start(const Runtime& runtime, const Plan& plan, std::uint64_t number,
                        std::uint32_t rank, Part part) {
    const Communicator& members = plan.layout().members;
    const auto [entry, is_new] = m_runs.try_emplace(id_of(plan, number));
    Run& run = entry->second;
    if (is_new) {
        run.owner = this;
        run.id = entry->first;
        run.parts.resize(members.size());
    }
    const std::uint32_t place = members.place_of(rank);
    run.parts[place] = std::move(part);
    const bool is_last = ++run.started == members.size();
    if (is_new || is_last) {
        run.habit = m_habits.of(runtime, plan);
    }
    if (run.pacer) {
        launch(run, place);
    } else if (is_new && !is_known(*run.habit, false) && !can_borrow(*run.habit, false)) {
        send(run);
    }
    if (is_last) {
        begin(run);
    }
}

void Recurrences::send(Run& run) {
    run.pacer.emplace(m_stretches, run.habit->plan, run.habit->whole);
    run.kin = run.habit->kin;
    if (run.kin != nullptr) {
        ++run.kin->launched;
    }
    for (std::uint32_t place = 0; place < run.parts.size(); ++place) {
        if (run.parts[place].launch) {
            launch(run, place);
        }
    }
}

void Recurrences::launch(Run& run, std::uint32_t place) {
    run.parts[place].launch(run.habit->plan, &*run.pacer,
                            [this, &run, place] { on_kernel_end(run, place); });
}

void Recurrences::begin(Run& run) {
    Habit& habit = *run.habit;
    run.start = m_clock.now();
    run.is_in_crowd = habit.uses.has_value();
    if (run.is_in_crowd) {
        run.among_all.uses = &*habit.uses;
        m_all.enter(run.among_all, run.start);
    }
    const bool is_alone = Crowd::company_of(run.among_all.slowing) == 0;
    if (!run.pacer && (is_known(habit, true) || (is_alone && can_borrow(habit, true)))) {
        if (habit.timing_in(0).samples > 0) {
            reuse(run, habit.timing_in(0), habit.timing_in(1));
        } else {
            m_followers[habit.kin].push_back(&run);
        }
        return;
    }
    if (!run.pacer) {
        send(run);
    }
    if (run.is_in_crowd) {
        ++habit.under_way;
        ++habit.kin->begun;
        run.among_sent.uses = run.among_all.uses;
        m_sent.enter(run.among_sent, run.start);
    }
}

// Operations that are sent

/// The member then waits for as long as those that were not sent would have held it up.
void Recurrences::on_kernel_end(Run& run, std::uint32_t place) {
    const Time now = m_clock.now();
    run.kernel_ends.emplace_back(now, place);
    Time debt;
    if (run.is_in_crowd) {
        debt = from_ns((total_work(run.among_sent, now) - total_work(run.among_all, now)) *
                       run.among_all.slowing);
    }
    const bool is_last = run.kernel_ends.size() == run.parts.size();
    if (is_last && run.kin != nullptr) {
        --run.kin->launched;
    }
    if (is_last && run.is_in_crowd) {
        learn(run);
        m_sent.leave(run.among_sent, now);
    }
    if (debt > Time{}) {
        m_clock.schedule(now + debt, m_due, m_reminders.add({run.id, place}));
    } else {
        end(run, place);
    }
}

void Recurrences::learn(const Run& run) {
    const Time now = m_clock.now();
    Habit& habit = *run.habit;
    --habit.under_way;
    --habit.kin->begun;
    if (!habit.can_be_held) {
        return;
    }
    const double ns = (now - run.start).in_ns();
    const double work = total_work(run.among_sent, now);
    Timing::Finishes finishes;
    finishes.reserve(run.kernel_ends.size());
    for (const auto& [time, place] : run.kernel_ends) {
        finishes.emplace_back(std::round((time - run.start).in_ns() / ns / kGrain) * kGrain, place);
    }
    const std::size_t company = Crowd::company_of(ns / work);
    habit.timings[company].add(work, finishes);
    if (company == 0) {
        habit.kin->alone.add(work, finishes);
    }
    habit.last_company = Crowd::company_of(ns / total_work(run.among_all, now));
    ++habit.tries[habit.last_company];
    for (Run* follower : std::exchange(m_followers[habit.kin], {})) {
        reuse(*follower, habit.timings[company], habit.timings[company]);
    }
}

// Operations that are not sent

void Recurrences::reuse(Run& run, const Timing& alone, const Timing& among_others) {
    run.work = {alone.work, among_others.work};
    run.finishes = run.habit->last_company == 0 ? alone.finishes : among_others.finishes;
    run.among_all.on_change = Callback<>::to<&Run::on_slowing>(&run);
    arm(run);
}

Time Recurrences::next_finish(const Run& run) const {
    const Crowd::Member& member = run.among_all;
    const auto [alone, among_others] = member.work_until(m_clock.now());
    const double done = alone / run.work[0] + among_others / run.work[1];
    const double whole_ns = run.work[Crowd::company_of(member.slowing)] * member.slowing;
    return m_clock.now() + from_ns((run.finishes[run.ended].first - done) * whole_ns);
}

void Recurrences::arm(Run& run) {
    if (const Time due = next_finish(run); due < run.due) {
        run.due = due;
        m_clock.schedule(due, m_due, m_reminders.add({run.id}));
    }
}

void Recurrences::on_due(std::uint64_t slot) {
    const auto [id, place] = m_reminders.take(static_cast<std::uint32_t>(slot));
    const auto entry = m_runs.find(id);
    if (place) {
        end(entry->second, *place);
        return;
    }
    if (entry == m_runs.end() || entry->second.due != m_clock.now()) {
        return;
    }
    Run& run = entry->second;
    while (next_finish(run) <= m_clock.now() + Time::ns(1)) {
        const bool is_last = run.ended + 1 == run.parts.size();
        end(run, run.finishes[run.ended].second);
        if (is_last) {
            return;
        }
    }
    run.due = Time::never();
    arm(run);
}

/// The part may start the next operation at once, so it is told last.
void Recurrences::end(Run& run, std::uint32_t place) {
    const std::function<void()> end_part = std::move(run.parts[place].end);
    if (++run.ended == run.parts.size()) {
        const Time now = m_clock.now();
        m_ledger.traffic.add(run.pacer ? run.pacer->unsent() : run.habit->whole);
        if (!run.pacer) {
            ++m_count;
            run.habit->last_company =
                Crowd::company_of((now - run.start).in_ns() / total_work(run.among_all, now));
        }
        if (run.is_in_crowd) {
            m_all.leave(run.among_all, now);
        }
        m_runs.erase(RunId(run.id));
    }
    end_part();
}

std::optional<std::uint32_t> Recurrences::absentee(const Plan& plan, std::uint64_t number) const {
    const auto entry = m_runs.find(id_of(plan, number));
    for (std::size_t place = 0; entry != m_runs.end() && place < entry->second.parts.size();
         ++place) {
        if (!entry->second.parts[place].launch) {
            return plan.layout().members.ranks[place];
        }
    }
    return std::nullopt;
}

}  // namespace hcasim::traces::nccl
