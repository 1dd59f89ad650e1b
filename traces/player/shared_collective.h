#pragma once

#include "traces/player/collective_run.h"
#include "traces/player/fast/stretches.h"

namespace hcasim::traces {

/// What --fast asks of a rank.
class Participant {
public:
    /// Starts the rank's part in a collective. With `is_resumed`, the launch delay has been spent.
    virtual void launch(std::uint32_t index, const CollectiveSchedule& schedule, Shortcut* shortcut,
                        bool is_resumed) = 0;
    /// Ends the rank's part in a collective without sending anything, in place of launch().
    virtual void end_unsent(std::uint32_t index) = 0;

protected:
    ~Participant() = default;
};

/// Counts messages as the messenger and the adapters would.
struct Meter {
    Traffic of(std::uint32_t rank, std::uint32_t peer, std::uint64_t bytes) const;
    /// The traffic of a whole collective, over all its members.
    Traffic of(const CollectiveSchedule& schedule) const;

    const PlayerSettings& settings;
    const Whereabouts& whereabouts;
};

/// One collective as --fast sees it, across all its members. If its messages are short, its pace is
/// that of its slowest member, and it is cut by whole rounds of pieces, or by the steps of a long
/// ring.
class SharedCollective final : public Shortcut, Course, Pinned {
public:
    struct Member {
        Participant* rank = nullptr;
        std::uint32_t index = 0;
        Time start = Time::never();
        Time finish = Time::never();
        /// The member's progress: in steps for a long ring, and otherwise in pieces.
        std::uint64_t done = 0;
    };

    /// `whole` is all the traffic that the schedule would send.
    SharedCollective(const CollectiveSchedule& schedule, const Meter& meter, const Traffic& whole,
                     Stretches& stretches);

    const CollectiveSchedule& schedule() const { return m_schedule; }
    std::span<const Member> members() const { return m_members; }
    bool have_all_started() const { return m_started == m_members.size(); }
    std::size_t finished() const { return m_finished; }
    bool have_all_finished() const { return m_finished == m_members.size(); }
    bool is_sending() const { return m_is_sending; }
    bool can_be_sent() const { return !m_is_sending && !m_is_ending; }
    const Traffic& unsent() const { return m_unsent; }

    void on_start(std::uint32_t place, Participant& rank, std::uint32_t index, Time now);
    void on_finish(std::uint32_t place, Time now);
    /// Simulates `share` of the collective. Members that have started are launched now, and the
    /// others as they start.
    void send(double share);
    void end_unsent(std::uint32_t place);

private:
    std::uint64_t pieces() const override { return m_pieces; }
    std::uint32_t size_of(std::uint32_t piece, std::uint32_t whole) const override;
    bool has_short_messages() const override { return m_has_short_messages; }
    void on_posted(std::uint32_t piece, std::uint32_t transfers) override;
    void on_send(std::uint32_t rank, std::uint32_t peer, std::uint64_t bytes) override;
    void on_received(std::uint32_t rank) override;
    void on_piece_over(std::uint32_t rank, bool was_replaced) override;

    double cut(double wanted, bool for_real) override;
    bool may_be_waiting() const override { return !have_all_started(); }
    std::uint64_t cut_steps(std::uint64_t wanted, std::uint64_t end, bool for_real);
    void note_progress(std::uint32_t rank);

    /// One piece of a long ring, counted in transfers, which are two to a step.
    struct RingPiece {
        std::uint32_t size = 0;
        std::uint32_t posted = 0;
    };

    CollectiveSchedule m_schedule;
    const Meter& m_meter;
    Stretches& m_stretches;
    std::optional<Stretches::Id> m_track;
    std::vector<Member> m_members;
    std::size_t m_started = 0;
    std::size_t m_finished = 0;
    bool m_is_sending = false;
    bool m_is_ending = false;
    std::uint64_t m_mean_bytes;
    bool m_has_short_messages;
    Traffic m_unsent;

    std::uint64_t m_pieces = 0;
    /// How many pieces the furthest member has opened.
    std::uint64_t m_opened = 0;
    /// No piece before this may be dropped.
    std::uint64_t m_kept = 0;
    /// The state of each piece, if the collective is a long ring. Otherwise empty.
    std::vector<RingPiece> m_ring;
    std::uint32_t m_ring_steps = 0;
    std::uint64_t m_between_marks = 0;
    std::uint64_t m_done_by_all = 0;
    /// For each mark that not all members have reached, how many have.
    std::map<std::uint64_t, std::size_t> m_reached;
};

}  // namespace hcasim::traces
