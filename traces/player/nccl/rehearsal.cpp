#include "traces/player/nccl/rehearsal.h"

#include "traces/player/nccl/kernel.h"

namespace hcasim::traces::nccl {

Rehearsal::Rehearsal(const Runtime& runtime, const Plan& plan, std::span<const Time> leads)
    : finishes(leads.size()) {
    Calendar calendar;
    const Clock clock(calendar, false);
    ScaleUpNetwork scale_up(calendar, runtime.scale_up.options());
    Tally tally;
    Runtime own(runtime.planner, runtime.settings, tally, clock, scale_up);
    const Time last_start = std::ranges::max(leads);

    struct Member : Pinned {
        Member(Runtime& own_runtime, const Plan& own_plan, std::uint32_t rank, Time& own_finish)
            : device(own_runtime, rank, nullptr), plan(own_plan), finish(own_finish) {}

        void start() {
            kernel.emplace(device, plan, Kernel::Launch{.on_end = [this] {
                               finish = device.alarm.now();
                           }});
        }

        Device device;
        const Plan& plan;
        Time& finish;
        std::optional<Kernel> kernel;
        Callback<> on_start = Callback<>::to<&Member::start>(this);
    };
    std::deque<Member> members;
    for (std::size_t place = 0; place < leads.size(); ++place) {
        Member& member =
            members.emplace_back(own, plan, plan.layout().members.ranks[place], finishes[place]);
        member.device.alarm.at(last_start - leads[place], member.on_start);
    }
    calendar.run_until();
    for (Time& finish : finishes) {
        finish = std::max(finish, last_start) - last_start;
    }
    latency = tally.latency;
}

}  // namespace hcasim::traces::nccl
