#pragma once

#include <span>

#include "traces/player/fast/stretches.h"

namespace hcasim::traces {

class CollectiveSchedule;
class Shortcut;
namespace nccl {
class Pacer;
class Plan;
}  // namespace nccl

/// What --fast asks of a rank.
class Participant {
public:
    /// Each starts the rank's part in a collective, in one of the two libraries. With `is_resumed`,
    /// the launch delay has been spent.
    virtual void launch(std::uint32_t index, const CollectiveSchedule& schedule, Shortcut* shortcut,
                        bool is_resumed) = 0;
    virtual void launch(std::uint32_t index, const nccl::Plan& plan, nccl::Pacer* pacer,
                        bool is_resumed) = 0;
    /// Ends the rank's part in a collective without sending anything, in place of launch().
    virtual void end_unsent(std::uint32_t index) = 0;

protected:
    ~Participant() = default;
};

/// One collective as --fast sees it, across all its members. It is either sent, or held back and
/// ended at recorded times.
class SharedCollective : Pinned {
public:
    struct Member {
        Participant* rank = nullptr;
        std::uint32_t index = 0;
        Time start = Time::never();
        Time finish = Time::never();
    };

    SharedCollective(std::size_t members, Stretches& stretches)
        : m_stretches(stretches), m_members(members) {}
    virtual ~SharedCollective() = default;

    std::span<const Member> members() const { return m_members; }
    bool have_all_started() const { return m_started == m_members.size(); }
    std::size_t started() const { return m_started; }
    std::size_t finished() const { return m_finished; }
    bool have_all_finished() const { return m_finished == m_members.size(); }
    bool is_sending() const { return m_is_sending; }
    bool can_be_sent() const { return !m_is_sending && !m_is_ending; }
    /// The traffic of the whole collective, less what has been sent.
    virtual const Traffic& unsent() const = 0;

    void on_start(std::uint32_t place, Participant& rank, std::uint32_t index, Time now);
    void on_finish(std::uint32_t place, Time now);
    /// Simulates `share` of the collective. Members that have started are launched now, and the
    /// others as they start.
    void send(double share);
    void end_unsent(std::uint32_t place);

protected:
    virtual void prepare(double share) = 0;
    virtual void launch(const Member& member, bool is_resumed) = 0;
    virtual void on_all_finished() {}

    Stretches& m_stretches;

private:
    std::vector<Member> m_members;
    std::size_t m_started = 0;
    std::size_t m_finished = 0;
    bool m_is_sending = false;
    bool m_is_ending = false;
};

}  // namespace hcasim::traces
