#pragma once

#include <functional>

#include "traces/player/nccl/demand.h"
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
    using Shape = std::tuple<const Layout*, Collective, std::uint32_t, std::uint64_t, const Split*,
                             std::uint8_t, bool>;
    using RunId = std::tuple<const Layout*, std::uint64_t, std::uint32_t>;

    /// What is known of the operations of one shape, since the fabric last changed.
    struct Habit {
        /// Their nanoseconds at full pace, in this company if that was measured.
        double work_in(std::size_t company) const;

        Plan plan;
        Traffic whole;
        std::optional<std::vector<LinkUse>> uses;
        bool can_be_held = false;
        std::size_t changes = 0;
        /// By company: the operations that were sent in it, and the measurements.
        std::array<std::uint32_t, 2> tries{};
        std::array<std::uint32_t, 2> samples{};
        std::array<double, 2> sum_of_work{};
        std::size_t last_company = 0;
        /// Those that have begun to be measured, and have not ended.
        std::uint32_t under_way = 0;
        /// The share of the whole at which each place finishes, the earliest first.
        std::vector<std::pair<double, std::uint32_t>> finishes;
    };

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

        /// For one that is not: its Habit's finishes when it started, and when it is next looked
        /// at.
        std::vector<std::pair<double, std::uint32_t>> finishes;
        Time due = Time::never();
    };

    /// A look at a run that is not sent, or the end of a member of one that is.
    struct Reminder {
        RunId id;
        std::optional<std::uint32_t> place;
    };

    static RunId id_of(const Plan& plan, std::uint64_t number);
    std::shared_ptr<Habit> habit_of(const Runtime& runtime, const Plan& plan);
    bool can_reuse(const Habit& habit, bool is_last) const;
    void launch(Run& run, std::uint32_t place);
    void begin(Run& run);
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
    std::map<Shape, std::shared_ptr<Habit>> m_habits;
    std::map<RunId, Run> m_runs;
    Crowd m_all;
    /// The packets and flows of those that are sent meet only each other.
    Crowd m_sent;
    std::uint64_t m_count = 0;
};

}  // namespace hcasim::traces::nccl
