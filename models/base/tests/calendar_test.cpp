#include "models/base/calendar/calendar.h"

#include <gmock/gmock.h>

#include <set>
#include <tuple>

#include "models/base/calendar/timer.h"
#include "models/base/random.h"

namespace hcasim {
namespace {

using testing::ElementsAre;

struct Recorder {
    void note(std::uint64_t value) { values.push_back(value); }
    void ring() { values.push_back(calendar->now().in_ps()); }

    Calendar* calendar = nullptr;
    std::vector<std::uint64_t> values;
};

TEST(Calendar, TiesBreakOnIdAndThenOnScheduling) {
    Calendar calendar;
    Recorder recorder;
    const Event first = calendar.event<&Recorder::note>(&recorder);
    const Event second = calendar.event<&Recorder::note>(&recorder);
    calendar.schedule(Time::ns(5), second, std::uint64_t{3});
    calendar.schedule(Time::ns(5), first, std::uint64_t{2});
    calendar.schedule(Time::ns(5), second, std::uint64_t{4});
    calendar.schedule(Time::ns(4), second, std::uint64_t{1});
    calendar.run_until();
    EXPECT_THAT(recorder.values, ElementsAre(1, 2, 3, 4));
}

TEST(Calendar, StopsAtTheLimitAndRefusesThePast) {
    Calendar calendar;
    Recorder recorder{&calendar};
    const Event ring = calendar.event<&Recorder::ring>(&recorder);
    calendar.schedule(Time::ps(1000), ring);
    calendar.schedule(Time::ps(1001), ring);
    calendar.schedule(Time::seconds(100), ring);
    calendar.run_until(Time::ps(1000));
    EXPECT_THAT(recorder.values, ElementsAre(1000));
    EXPECT_EQ(calendar.next_time(), Time::ps(1001));
    calendar.run_until(Time::seconds(1));
    EXPECT_EQ(calendar.next_time(), Time::seconds(100));
    EXPECT_THROW(calendar.schedule(Time::ps(999), ring), SimulationError);
}

/// Schedules at random distances, and checks each entry against an ordered set.
struct Comparison {
    void add() {
        const Time when = calendar.now() + Time::ps(random.below(1U << random.below(28)));
        const Event& event = events[random.below(4)];
        expected.emplace(when, event.id, ++sequence);
        calendar.schedule(when, event, sequence);
    }

    void fire(std::uint64_t number) {
        const auto [when, id, wanted] = *expected.begin();
        wrong += when != calendar.now() || wanted != number ? 1 : 0;
        expected.erase(expected.begin());
        if (sequence < 50'000) {
            add();
        }
    }

    Calendar calendar;
    Random random{7};
    std::vector<Event> events;
    std::set<std::tuple<Time, std::uint32_t, std::uint64_t>> expected;
    std::uint64_t sequence = 0;
    int wrong = 0;
};

TEST(Calendar, AgreesWithAnOrderedSetAcrossWheelAndHeap) {
    Comparison run;
    for (int index = 0; index < 4; ++index) {
        run.events.push_back(run.calendar.event<&Comparison::fire>(&run));
    }
    for (int index = 0; index < 300; ++index) {
        run.add();
    }
    run.calendar.run_until();
    EXPECT_EQ(run.calendar.executed(), 50'000);
    EXPECT_EQ(run.wrong, 0);
}

TEST(Timer, FiresOnceAtItsLatestDeadline) {
    Calendar calendar;
    Recorder recorder{&calendar};
    Timer timer(calendar, Callback<>::to<&Recorder::ring>(&recorder));
    for (int deadline = 100; deadline <= 500; ++deadline) {
        timer.set(Time::ps(deadline));
    }
    calendar.run_until();
    EXPECT_EQ(calendar.executed(), 2);

    timer.set(Time::ps(900));
    timer.set(Time::ps(700));
    calendar.run_until();
    timer.set(Time::ps(2000));
    timer.cancel();
    calendar.run_until();
    EXPECT_THAT(recorder.values, ElementsAre(500, 700));
}

}  // namespace
}  // namespace hcasim
