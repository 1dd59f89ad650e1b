#pragma once

#include "traces/libraries/nccl/plan.h"
#include "traces/player/fast/shared_collective.h"
#include "traces/player/nccl/pacer.h"

namespace hcasim::traces::nccl {

/// One of NCCL's collectives as --fast sees it.
class SharedKernel final : public SharedCollective {
public:
    /// `whole` is all the traffic that the plan would send.
    SharedKernel(const Plan& plan, const Traffic& whole, Stretches& stretches)
        : SharedCollective(plan.layout().shape.ranks, stretches),
          m_plan(plan),
          m_pacer(stretches, plan, whole) {}

    const Traffic& unsent() const override { return m_pacer.unsent(); }

private:
    void prepare(double share) override { m_plan = share < 1 ? m_plan.shortened(share) : m_plan; }
    void launch(const Member& member, bool is_resumed) override {
        member.rank->launch(member.index, m_plan, &m_pacer, is_resumed);
    }

    Plan m_plan;
    Pacer m_pacer;
};

}  // namespace hcasim::traces::nccl
