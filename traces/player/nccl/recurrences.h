#pragma once

#include <functional>

#include "traces/player/nccl/habits.h"
#include "traces/player/network/slots.h"

namespace hcasim::traces::nccl {

/// For --fast, in a long job: simulates each operation the first few times, where it stands, and
/// then gives it the time that was measured. Those that overlap slow each other as a Crowd, and
/// a measurement is corrected for the slowing that it had.
class Recurrences : Pinned {
public:
    /// One member's side of an operation.
    struct Part {
        /// Starts its kernel, which calls the last argument once it is gone.
        std::function<void(const Plan&, Pacer*, std::function<void()>)> launch;
        /// Ends it, with or without a kernel.
        std::function<void()> end;
    };

    Recurrences(Clock& clock, Ledger& ledger, Stretches& stretches);

    /// `number` tells the operation from the others of its communicator, or of its sender.
    void start(const Runtime& runtime, const Plan& plan, std::uint64_t number, std::uint32_t rank,
               Part part);
    /// A rank for whose start an operation is being held back, if there is one.
    std::optional<std::uint32_t> absentee(const Plan& plan, std::uint64_t number) const;
    /// The operations that were not sent.
    std::uint64_t count() const { return m_count; }

private:
    using RunId = std::tuple<const Layout*, std::uint64_t, std::uint32_t>;

    /// One operation, in all its members.
    struct Run : Pinned {
        void on_slowing() { owner->arm(*this); }

        Recurrences* owner = nullptr;
        RunId id;
        std::shared_ptr<Habit> habit;
        /// By place. Those that have not started are empty.
        std::vector<Part> parts;
        std::size_t started = 0;
        std::size_t ended = 0;
        /// When the last member started.
        Time start = Time::never();
        Crowd::Member among_all;
        bool is_in_crowd = false;

        /// These are for one that is sent.
        std::optional<Pacer> pacer;
        Crowd::Member among_sent;
        std::vector<std::pair<Time, std::uint32_t>> kernel_ends;
        /// The kin that counts it as launched.
        Kin* kin = nullptr;

        /// For one that is not: its work by company, its members' finishes, and when it is next
        /// looked at. There are no finishes while it waits for its kin to be measured.
        std::array<double, 2> work{};
        Timing::Finishes finishes;
        Time due = Time::never();
    };

    /// A look at a run that is not sent, or the end of a member of one that is.
    struct Reminder {
        RunId id;
        std::optional<std::uint32_t> place;
    };

    static RunId id_of(const Plan& plan, std::uint64_t number);
    bool ends_before_change(const Habit& habit, const Timing& timing) const;
    bool is_known(const Habit& habit, bool is_last) const;
    bool can_borrow(const Habit& habit, bool is_last) const;
    void send(Run& run);
    void launch(Run& run, std::uint32_t place);
    void begin(Run& run);
    void reuse(Run& run, const Timing& alone, const Timing& among_others);
    void on_kernel_end(Run& run, std::uint32_t place);
    void learn(const Run& run);
    Time next_finish(const Run& run) const;
    void arm(Run& run);
    void on_due(std::uint64_t slot);
    void end(Run& run, std::uint32_t place);

    Clock& m_clock;
    Ledger& m_ledger;
    Stretches& m_stretches;
    Event m_due;
    Slots<Reminder> m_reminders;
    Habits m_habits;
    /// The runs that wait for their kin's first measurement.
    std::map<const Kin*, std::vector<Run*>> m_followers;
    std::map<RunId, Run> m_runs;
    Crowd m_all;
    /// The packets and flows of those that are sent meet only each other.
    Crowd m_sent;
    std::uint64_t m_count = 0;
};

}  // namespace hcasim::traces::nccl
