#pragma once

#include "traces/libraries/nccl/plan.h"
#include "traces/player/fast/stretches.h"
#include "traces/player/nccl/strand.h"

namespace hcasim::traces::nccl {

/// For --fast: follows the kernels of one operation in all its members, and shortens its strands,
/// each at its own pace. Its unit of progress is one step of one routine.
class Pacer final : Course, Pinned {
public:
    /// `whole` is all the traffic that the operation would send.
    Pacer(Stretches& stretches, const Plan& plan, const Traffic& whole);

    void on_launch();
    void on_end();
    bool is_over() const { return m_ended == m_members; }

    Strand& join(const Routine& routine, Strand::Runner& runner);
    void leave(const Routine& routine, const Strand::Runner& runner);
    /// Notes that a routine has finished the step at `position`, and gives its next.
    std::uint64_t advance(Strand& strand, Strand::Runner& runner, std::uint64_t position);

    void on_sent(const Traffic& traffic) { m_unsent.add(traffic, -1); }
    const Traffic& unsent() const { return m_unsent; }

private:
    using Paces = std::vector<std::pair<Strand*, double>>;

    double cut(double wanted, bool for_real) override;
    bool may_be_waiting() const override { return m_launched < m_members; }
    void restart();
    void count_step(Strand& strand, Strand::Runner& runner);
    void mark();
    std::uint64_t steps_of(const Strand::Runner& runner) const {
        return runner.epoch == m_epoch ? runner.steps : 0;
    }
    Paces paces();
    Paces timed_paces();

    Stretches& m_stretches;
    Stretches::Id m_track = 0;
    std::size_t m_members;
    bool m_may_cut;
    /// A ring with one GPU in each node is so regular that a few steps show its pace.
    bool m_is_wire_bound;
    std::size_t m_launched = 0;
    std::size_t m_ended = 0;
    Traffic m_unsent;
    std::map<std::uint64_t, Strand> m_strands;
    std::uint64_t m_runners = 0;
    /// The steps between two marks: one unit for each runner.
    std::uint64_t m_period = 0;
    /// An epoch lasts until a routine starts or ends. `m_steps` counts those taken in it.
    std::uint64_t m_epoch = 1;
    std::uint64_t m_steps = 0;
};

}  // namespace hcasim::traces::nccl
