#include "traces/player/nccl/recurrences.h"

#include <cmath>

namespace hcasim::traces::nccl {
namespace {

/// A shorter operation is measured twice, since chance and cold caches count for more in it.
constexpr std::uint64_t kLongBytes = Bytes::gib(4).count();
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

double Recurrences::Habit::work_in(std::size_t company) const {
    const std::size_t known = samples[company] > 0 ? company : 1 - company;
    return sum_of_work[known] / samples[known];
}

Recurrences::Recurrences(Clock& clock, Ledger& ledger, Stretches& stretches)
    : m_clock(clock),
      m_ledger(ledger),
      m_stretches(stretches),
      m_due(clock.calendar().event<&Recurrences::on_due>(this)) {}

Recurrences::RunId Recurrences::id_of(const Plan& plan, std::uint64_t number) {
    return {&plan.layout(), number, plan.is_message() ? plan.root() : kAny};
}

std::shared_ptr<Recurrences::Habit> Recurrences::habit_of(const Runtime& runtime,
                                                          const Plan& plan) {
    Hardware& hardware = m_ledger.hardware();
    std::shared_ptr<Habit>& habit =
        m_habits[{&plan.layout(), plan.collective(), plan.root(), plan.block_bytes(), plan.split(),
                  plan.traffic_class, plan.is_message()}];
    if (!habit) {
        habit = std::make_shared<Habit>(Habit{plan,
                                              runtime.rules.traffic_of(runtime.planner, plan),
                                              {},
                                              needs_all_members(plan),
                                              ~std::size_t{0}});
    }
    // While routes are being mended, its paths are not known. Within a server nothing changes.
    const bool is_far = habit->whole.far_bytes > 0;
    const bool is_settled = !is_far || hardware.time_to_change() > Time{};
    const std::size_t changes = is_far ? 2 * hardware.changes() + (is_settled ? 0 : 1) : 0;
    if (habit->changes != changes) {
        habit = std::make_shared<Habit>(Habit{plan, habit->whole,
                                              is_settled ? demand_of(runtime, plan) : std::nullopt,
                                              habit->can_be_held, changes});
    }
    return habit;
}

/// A measurement that is under way will be over by the time that the last member starts.
bool Recurrences::can_reuse(const Habit& habit, bool is_last) const {
    // Others may yet slow it.
    constexpr double kMargin = 4;
    const std::uint32_t tries = habit.tries[habit.last_company] + (is_last ? 0 : habit.under_way);
    if (!habit.can_be_held || tries < (habit.whole.bytes > kLongBytes ? 1 : 2)) {
        return false;
    }
    return habit.whole.far_bytes == 0 || habit.finishes.empty() ||
           from_ns(kMargin * habit.work_in(habit.last_company)) <
               m_ledger.hardware().time_to_change();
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
        run.habit = habit_of(runtime, plan);
    }
    if (run.pacer) {
        launch(run, place);
    } else if ((is_new || is_last) && !can_reuse(*run.habit, is_last)) {
        run.pacer.emplace(m_stretches, plan, run.habit->whole);
        for (std::uint32_t other = 0; other < members.size(); ++other) {
            if (run.parts[other].launch) {
                launch(run, other);
            }
        }
    }
    if (is_last) {
        begin(run);
    }
}

void Recurrences::launch(Run& run, std::uint32_t place) {
    run.parts[place].launch(run.habit->plan, &*run.pacer,
                            [this, &run, place] { on_kernel_end(run, place); });
}

void Recurrences::begin(Run& run) {
    run.start = m_clock.now();
    if (!run.habit->uses) {
        return;
    }
    run.is_in_crowd = true;
    run.among_all.uses = &*run.habit->uses;
    m_all.enter(run.among_all, run.start);
    if (run.pacer) {
        ++run.habit->under_way;
        run.among_sent.uses = run.among_all.uses;
        m_sent.enter(run.among_sent, run.start);
        return;
    }
    run.finishes = run.habit->finishes;
    run.among_all.on_change = Callback<>::to<&Run::on_slowing>(&run);
    arm(run);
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
    if (run.is_in_crowd && run.kernel_ends.size() == run.parts.size()) {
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
    const double ns = (now - run.start).in_ns();
    Habit& habit = *run.habit;
    --habit.under_way;
    if (!habit.can_be_held || ns == 0) {
        return;
    }
    const double work = total_work(run.among_sent, now);
    const std::size_t company = Crowd::company_of(ns / work);
    ++habit.samples[company];
    habit.sum_of_work[company] += work;
    habit.last_company = Crowd::company_of(ns / total_work(run.among_all, now));
    ++habit.tries[habit.last_company];
    habit.finishes.clear();
    for (const auto& [time, place] : run.kernel_ends) {
        habit.finishes.emplace_back(std::round((time - run.start).in_ns() / ns / kGrain) * kGrain,
                                    place);
    }
}

// Operations that are not sent

Time Recurrences::next_finish(const Run& run) const {
    const Habit& habit = *run.habit;
    const Crowd::Member& member = run.among_all;
    const auto [alone, among_others] = member.work_until(m_clock.now());
    const double done = alone / habit.work_in(0) + among_others / habit.work_in(1);
    const double whole_ns = habit.work_in(Crowd::company_of(member.slowing)) * member.slowing;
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
