#include <gtest/gtest.h>

#include "models/congestion/reaction.h"

namespace hcasim::congestion {
namespace {

constexpr Rate kPort = Rate::gbps(40);

double gbps_of(const Reaction& sender) {
    return static_cast<double>(sender.rate().value_or(kPort).bits_per_second()) / 1e9;
}

void let_timer_expire(Reaction& sender, int times) {
    for (int count = 0; count < times; ++count) {
        sender.on_deadline(sender.next_deadline());
    }
}

Parameters dcqcn_as(DcqcnParameters::Preset preset) {
    return {.algorithm = Algorithm::dcqcn, .dcqcn = {preset}};
}

TEST(Dcqcn, ThePapersSenderCutsByHalfAndRecoversInItsThreeStages) {
    const Parameters parameters = dcqcn_as(DcqcnParameters::Preset::paper);
    const auto sender = make_reaction(parameters, kPort);
    sender->on_notification(Time{});
    sender->on_notification(Time::us(50));
    EXPECT_EQ(gbps_of(*sender), 10);
    EXPECT_EQ(sender->next_deadline(), Time::us(105));

    // Five halvings of the way to 20, and then one to 20.04.
    let_timer_expire(*sender, 5);
    EXPECT_DOUBLE_EQ(gbps_of(*sender), 19.6875);
    let_timer_expire(*sender, 1);
    EXPECT_DOUBLE_EQ(gbps_of(*sender), (19.6875 + 20.04) / 2);

    // The bytes add 0.04 five more times, and then 0.4 each time, which the rate lags by as much.
    for (int count = 0; count < 5 + 30; ++count) {
        sender->on_sent({}, 10'000'000);
    }
    EXPECT_NEAR(gbps_of(*sender), 20 + 6 * 0.04 + 30 * 0.4 - 0.4, 1e-6);
    let_timer_expire(*sender, 21);
    EXPECT_EQ(sender->rate(), std::nullopt);
    EXPECT_EQ(sender->next_deadline(), Time::never());
}

TEST(Dcqcn, AlphaDecaysInEachPeriodWithoutACnp) {
    Parameters parameters = dcqcn_as(DcqcnParameters::Preset::paper);
    parameters.dcqcn.gain = 0.5;
    const auto sender = make_reaction(parameters, kPort);
    sender->on_notification(Time{});
    // Three periods leave 1/8, and this one adds 1/2.
    sender->on_notification(Time::us(3 * 55 + 1));
    EXPECT_DOUBLE_EQ(gbps_of(*sender), 20 * (1 - 0.625 / 2));
}

TEST(Dcqcn, Mlx5CutsOnceInFourMicrosecondsAndKeepsItsTarget) {
    Parameters parameters = dcqcn_as(DcqcnParameters::Preset::mlx5);
    parameters.dcqcn.gain = 0;
    const auto sender = make_reaction(parameters, kPort);
    for (int microsecond = 0; microsecond <= 8; ++microsecond) {
        sender->on_notification(Time::us(microsecond));
    }
    EXPECT_EQ(gbps_of(*sender), 5);
    let_timer_expire(*sender, 1);
    EXPECT_EQ(gbps_of(*sender), (5.0 + 40) / 2);
}

TEST(Timely, FollowsTheGradientBetweenItsTwoThresholds) {
    const Parameters parameters{.algorithm = Algorithm::timely,
                                .timely = {Time::us(50), Time::us(500), Rate::gbps(1), 0.8, 0.5},
                                .base_round_trip = Time::us(20)};
    const auto sender = make_reaction(parameters, kPort);
    Time now;
    const auto after = [&](int microseconds) {
        now += Time::ms(2);
        sender->on_acknowledgement(now, {Time::us(microseconds)});
        return gbps_of(*sender);
    };
    EXPECT_EQ(after(100), 40);
    // Half of 10 us, over 20.
    EXPECT_DOUBLE_EQ(after(110), 40 * (1 - 0.8 * 0.25));
    EXPECT_DOUBLE_EQ(after(100), 33);
    EXPECT_DOUBLE_EQ(after(1000), 33 * (1 - 0.8 * 0.5));
    for (const double expected : {20.8, 21.8, 22.8, 23.8, 28.8}) {
        EXPECT_DOUBLE_EQ(after(30), expected);
    }
    // This request left before the last change.
    sender->on_acknowledgement(now + Time::us(1), {Time::us(900)});
    EXPECT_DOUBLE_EQ(gbps_of(*sender), 28.8);
}

TEST(Hpcc, ScalesItsWindowByTheBusiestHopOnceARoundTrip) {
    const Parameters parameters{
        .algorithm = Algorithm::hpcc, .hpcc = {.flows = 10}, .base_round_trip = Time::us(10)};
    const auto sender = make_reaction(parameters, kPort);
    EXPECT_EQ(sender->window(), Bytes{50'000});
    // The second hop sends at its full rate, and has a round trip's bytes queued.
    const auto report = [&](int count, Time round_trip) {
        const Time now = Time::us(10) * count;
        const std::array<wire::Hop, 2> hops{
            {{now, kPort, 1000U * count, 0}, {now, kPort, 50'000U * count, 50'000}}};
        sender->on_acknowledgement(now, {round_trip, hops});
        return sender->window().value_or(Bytes{0}).count();
    };
    report(1, Time::us(10));
    EXPECT_EQ(report(2, Time::us(10)), 50'000 * 0.95 / 2 + 250);
    EXPECT_NEAR(gbps_of(*sender), 40 * 24.0 / 50, 1e-6);
    // These left before the reference moved, so the second does not build on the first.
    EXPECT_EQ(report(3, Time::us(15)), 24'000 * 0.95 / 2 + 250);
    EXPECT_EQ(report(4, Time::us(25)), 24'000 * 0.95 / 2 + 250);
}

}  // namespace
}  // namespace hcasim::congestion
