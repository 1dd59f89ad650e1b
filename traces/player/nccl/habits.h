#pragma once

#include "traces/player/nccl/demand.h"

namespace hcasim::traces::nccl {

/// What has been measured of some operations, in one company.
struct Timing {
    /// The share of the whole at which each place finishes, the earliest first.
    using Finishes = std::vector<std::pair<double, std::uint32_t>>;

    void add(double ns, const Finishes& own_finishes) {
        work += (ns - work) / ++samples;
        finishes = own_finishes;
    }

    std::uint32_t samples = 0;
    /// Their mean nanoseconds at full pace.
    double work = 0;
    Finishes finishes;
};

/// Operations of any members that are alike, and load their links alike. Alone, they take as long.
struct Kin {
    Timing alone;
    /// Those that are being sent, and how many of them all members have started.
    std::uint32_t launched = 0;
    std::uint32_t begun = 0;
};

/// What is known of the operations with the same members and size, since the fabric last changed.
struct Habit {
    /// What was measured in this company, or else in the other, or else of its kin.
    const Timing& timing_in(std::size_t company) const;
    std::uint32_t tries_needed() const;

    Plan plan;
    Traffic whole;
    bool can_be_held = false;
    std::size_t changes = 0;
    /// Empty and null if its paths are not known.
    std::optional<std::vector<LinkUse>> uses;
    Kin* kin = nullptr;
    /// By company: the operations that were sent in it, and what they measured.
    std::array<std::uint32_t, 2> tries{};
    std::array<Timing, 2> timings;
    std::size_t last_company = 0;
    /// Those that have begun to be measured, and have not ended.
    std::uint32_t under_way = 0;
};

class Habits {
public:
    /// After a change of the fabric it is a new one, and the old one lasts while it is in use.
    std::shared_ptr<Habit> of(const Runtime& runtime, const Plan& plan);

private:
    using Size = std::tuple<Collective, bool, std::uint64_t>;
    /// With the root, any split, and the traffic class.
    using Shape = std::tuple<const Layout*, Size, std::uint32_t, const Split*, std::uint8_t>;
    /// With the fabric's changes, the nodes, the root's place, each place's sizes, and the sorted
    /// shares of the links.
    using Likeness = std::tuple<const Planner*, Size, std::size_t, std::uint32_t, std::uint32_t,
                                std::vector<const SizeList*>, std::vector<float>>;

    static Size size_of(const Plan& plan) {
        return {plan.collective(), plan.is_message(), plan.block_bytes()};
    }
    Kin& kin_of(const Planner& planner, const Habit& habit);

    std::map<Shape, std::shared_ptr<Habit>> m_habits;
    std::map<Likeness, Kin> m_kin;
};

}  // namespace hcasim::traces::nccl
