#pragma once

#include "traces/player/collective_run.h"
#include "traces/player/fast/shared_collective.h"

namespace hcasim::traces {

/// Counts messages as the messenger and the adapters would.
struct Meter {
    Traffic of(std::uint32_t rank, std::uint32_t peer, std::uint64_t bytes) const;
    /// The traffic of a whole collective, over all its members.
    Traffic of(const CollectiveSchedule& schedule) const;

    const PlayerSettings& settings;
    const Whereabouts& whereabouts;
};

/// One of the MPI library's collectives as --fast sees it. If its messages are short, its pace is
/// that of its slowest member, and it is cut by whole rounds of pieces, or by the steps of a long
/// ring.
class SharedSchedule final : public SharedCollective, Shortcut, Course {
public:
    /// `whole` is all the traffic that the schedule would send.
    SharedSchedule(const CollectiveSchedule& schedule, const Meter& meter, const Traffic& whole,
                   Stretches& stretches);

    const Traffic& unsent() const override { return m_unsent; }

private:
    void prepare(double share) override;
    void launch(const Member& member, bool is_resumed) override;
    void on_all_finished() override;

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
    std::optional<Stretches::Id> m_track;
    /// Each member's progress: in steps for a long ring, and otherwise in pieces.
    std::vector<std::uint64_t> m_done;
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
