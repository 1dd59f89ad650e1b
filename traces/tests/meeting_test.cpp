#include "traces/player/meeting.h"

#include <gtest/gtest.h>

namespace hcasim::traces {
namespace {

Meeting::Arrival arrival_at(std::uint32_t server, std::int64_t ns) {
    return {server, Time::ns(ns), std::make_shared<Path>(Path{Time::ns(ns)})};
}

TEST(Meeting, AnotherServersArrivalIsKnownOnlyOnceASignalCouldHaveCome) {
    constexpr Time kDelay = Time::ns(100);
    Meeting meeting;
    meeting.join(arrival_at(2, 250));
    meeting.join(arrival_at(0, 10));
    meeting.join(arrival_at(1, 200));
    EXPECT_EQ(meeting.known_to(0, Time::ns(299), kDelay).end, Time::ns(10));
    EXPECT_EQ(meeting.known_to(0, Time::ns(300), kDelay).end, Time::ns(200));
    EXPECT_EQ(meeting.known_to(0, Time::ns(350), kDelay).end, Time::ns(250));
    EXPECT_EQ(meeting.known_to(2, Time::ns(250), kDelay).end, Time::ns(250));
}

}  // namespace
}  // namespace hcasim::traces
