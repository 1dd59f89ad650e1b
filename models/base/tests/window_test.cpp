// A calendar that runs a region at a time, against one that runs all in order of time.

#include <gmock/gmock.h>

#include <deque>

#include "models/base/calendar/calendar.h"
#include "models/base/random.h"

namespace hcasim {
namespace {

constexpr Time kLookahead = Time::ns(300);

/// Nodes that pass tokens. What each does depends on the order of all that it has seen.
struct TokenWorld {
    struct Node {
        void on_token(std::uint64_t token) {
            Calendar& shared = world.calendar;
            world.steps_back += shared.now() < world.last ? 1 : 0;
            world.last = shared.now();
            seen.emplace_back(shared.now(), token);
            if (shared.now() >= fails_at) {
                throw SimulationError(std::to_string(fails_at.in_ps()));
            }
            if (seen.size() > 2000) {
                return;
            }
            // Coarse delays make ties, and some are beyond the wheel.
            const Time delay = Time::ns(random.below(1U << random.below(15)));
            if (random.below(3) == 0) {
                const Node& other = world.nodes[random.below(kNodes)];
                // A cable has an event of its own at each end.
                shared.schedule(shared.now() + kLookahead + delay, other.from[number], token);
            } else {
                shared.schedule(shared.now() + delay, from[random.below(2) + kNodes], token);
            }
        }

        TokenWorld& world;
        std::uint32_t number;
        Random random{number + 1};
        std::vector<Event> from;
        std::vector<std::pair<Time, std::uint64_t>> seen;
        Time fails_at = Time::never();
    };

    static constexpr std::uint32_t kNodes = 12;

    explicit TokenWorld(Time lookahead) {
        calendar.set_lookahead(lookahead, 2);
        for (std::uint32_t number = 0; number < kNodes; ++number) {
            const RegionScope scope(calendar, calendar.add_region());
            Node& node = nodes.emplace_back(Node{*this, number});
            for (std::uint32_t source = 0; source < kNodes + 2; ++source) {
                node.from.push_back(calendar.event<&Node::on_token>(&node));
            }
            for (std::uint64_t token = 0; token < 20; ++token) {
                calendar.schedule(Time::ns(10), node.from[number],
                                  std::uint64_t{number} * 100 + token);
            }
        }
    }

    void take_census() {
        for (const Node& node : nodes) {
            census.push_back(node.seen.size());
        }
    }

    Calendar calendar;
    std::deque<Node> nodes;
    std::vector<std::size_t> census;
    Time last;
    int steps_back = 0;
};

TEST(Window, EachRegionSeesWhatItWouldInOrderOfTime) {
    TokenWorld ordered{Time{}};
    TokenWorld windowed(kLookahead);
    ordered.calendar.run_until();
    windowed.calendar.run_until();
    EXPECT_EQ(ordered.steps_back, 0);
    EXPECT_GT(windowed.steps_back, 1000);
    for (std::uint32_t node = 0; node < TokenWorld::kNodes; ++node) {
        EXPECT_EQ(ordered.nodes[node].seen, windowed.nodes[node].seen) << node;
    }
    EXPECT_EQ(ordered.calendar.now(), windowed.calendar.now());
}

TEST(Window, AnEventOfNoRegionAndALimitFindAllAtOneInstant) {
    const auto censuses = [](Time lookahead) {
        TokenWorld world(lookahead);
        const Event count = world.calendar.event<&TokenWorld::take_census>(&world);
        for (std::int64_t step = 1; step < 40; ++step) {
            world.calendar.schedule(Time::ps(step * 777'777), count);
        }
        for (std::int64_t step = 1; step < 40; ++step) {
            world.calendar.run_until(Time::ps(step * 1'234'567));
            world.take_census();
        }
        return world.census;
    };
    EXPECT_EQ(censuses(Time{}), censuses(kLookahead));
}

TEST(Window, TheEarliestFailureIsReportedWhicheverRegionRunsFirst) {
    const auto failure = [](Time lookahead) {
        TokenWorld world(lookahead);
        world.nodes.front().fails_at = Time::ns(11);
        world.nodes.back().fails_at = Time::ns(10);
        try {
            world.calendar.run_until();
        } catch (const SimulationError& error) {
            return std::pair(std::string(error.what()), world.calendar.now());
        }
        return std::pair(std::string(), Time{});
    };
    EXPECT_EQ(failure(kLookahead), std::pair(std::string("10000"), Time::ns(10)));
}

TEST(Window, ReachingAnotherRegionTooSoonIsAnError) {
    TokenWorld world(kLookahead * 4);
    EXPECT_THAT([&world] { world.calendar.run_until(); },
                testing::ThrowsMessage<SimulationError>(testing::HasSubstr("another region")));
}

}  // namespace
}  // namespace hcasim
