#include <gmock/gmock.h>

#include "models/base/calendar/calendar.h"

namespace hcasim {
namespace {

/// Two branches start together, and the later to finish starts a third delay.
struct ForkAndJoin {
    ForkAndJoin() {
        profiler.enable();
        for (Probe& probe : probes) {
            probe = profiler.add("", ProbeKind::delay);
        }
    }

    void after(Time delay, std::size_t probe, const Event& event) {
        profiler.leg(probes[probe], calendar.now() + delay);
        calendar.schedule(calendar.now() + delay, event);
    }

    void on_branch() {
        if (++arrived == 2) {
            after(Time::ns(5), 2, finish);
        }
    }

    void on_finish() { legs = profiler.path().legs_to(profiler.cause()); }

    Calendar calendar;
    Profiler& profiler = calendar.profiler();
    std::array<Probe, 3> probes{};
    Event branch = calendar.event<&ForkAndJoin::on_branch>(this);
    Event finish = calendar.event<&ForkAndJoin::on_finish>(this);
    int arrived = 0;
    std::vector<Leg> legs;
};

TEST(Profiler, ThePathGoesThroughTheSlowerBranch) {
    ForkAndJoin run;
    run.profiler.trace_from({});
    run.after(Time::ns(70), 0, run.branch);
    run.after(Time::ns(30), 1, run.branch);
    run.calendar.run_until();
    EXPECT_THAT(run.legs, testing::ElementsAre(testing::FieldsAre(run.probes[0], Time::ns(70)),
                                               testing::FieldsAre(run.probes[2], Time::ns(5))));
}

TEST(Profiler, AWaitFromBeforeTheStartCountsOnlyFromThere) {
    ForkAndJoin run;
    run.after(Time::ns(70), 0, run.finish);
    run.profiler.trace_from(Time::ns(50));
    run.calendar.run_until();
    EXPECT_THAT(run.legs, testing::ElementsAre(testing::FieldsAre(Probe::unclaimed, Time::ns(20))));
}

TEST(Profiler, AShortageCountsFromTheRestartUntilNow) {
    Profiler profiler;
    profiler.enable();
    const Probe probe = profiler.add("credits", ProbeKind::link_shortage);
    profiler.set_short(probe, true, Time::ns(10));
    profiler.restart_totals(Time::ns(20));
    profiler.set_short(probe, false, Time::ns(25));
    profiler.set_short(probe, true, Time::ns(40));
    profiler.set_short(probe, true, Time::ns(41));
    EXPECT_EQ(profiler.totals(Time::ns(47)).back().total, Time::ns(5 + 7));
}

}  // namespace
}  // namespace hcasim
