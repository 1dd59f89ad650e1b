#include "traces/player/nccl/habits.h"

namespace hcasim::traces::nccl {

const Timing& Habit::timing_in(std::size_t company) const {
    if (timings[company].samples > 0) {
        return timings[company];
    }
    const bool prefers_kin = company == 0 && kin->alone.samples > 0;
    return prefers_kin || timings[1 - company].samples == 0 ? kin->alone : timings[1 - company];
}

/// Chance and cold caches count for more in a short operation.
std::uint32_t Habit::tries_needed() const {
    return whole.bytes > Bytes::gib(4).count() ? 1 : 2;
}

std::shared_ptr<Habit> Habits::of(const Runtime& runtime, const Plan& plan) {
    std::shared_ptr<Habit>& habit =
        m_habits[{&plan.layout(), size_of(plan), plan.root(), plan.split(), plan.traffic_class}];
    const Traffic whole = habit ? habit->whole : runtime.rules.traffic_of(runtime.planner, plan);
    // While routes are being mended, its paths are not known. Within a server nothing changes.
    Hardware& hardware = runtime.ledger->hardware();
    const bool is_far = whole.far_bytes > 0;
    const bool is_settled = !is_far || hardware.time_to_change() > Time{};
    const std::size_t changes = is_far ? 2 * hardware.changes() + (is_settled ? 0 : 1) : 0;
    if (!habit || habit->changes != changes) {
        habit = std::make_shared<Habit>(Habit{plan, whole, needs_all_members(plan), changes});
        if (is_settled) {
            habit->uses = demand_of(runtime, plan);
        }
        habit->kin = habit->uses ? &kin_of(runtime.planner, *habit) : nullptr;
    }
    return habit;
}

Kin& Habits::kin_of(const Planner& planner, const Habit& habit) {
    const Plan& plan = habit.plan;
    const Layout& layout = plan.layout();
    std::vector<const SizeList*> sizes(layout.shape.ranks);
    for (std::size_t place = 0; plan.split() != nullptr && place < sizes.size(); ++place) {
        sizes[place] = plan.split()->lists[place].sizes;
    }
    std::vector<float> shares;
    shares.reserve(habit.uses->size());
    for (const LinkUse use : *habit.uses) {
        shares.push_back(static_cast<float>(use.share));
    }
    std::ranges::sort(shares);
    const std::uint32_t root = plan.is_message() ? layout.members.place_of(plan.root()) : 0;
    return m_kin[{&planner, size_of(plan), habit.changes, layout.shape.nodes, root, sizes, shares}];
}

}  // namespace hcasim::traces::nccl
