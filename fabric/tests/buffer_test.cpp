#include <gmock/gmock.h>

#include "fabric/tests/bench.h"
#include "models/base/tests/files.h"

namespace hcasim::fabric::test {
namespace {

BufferPlan small_buffer() {
    const PortBuffer port{.reserve = 200, .headroom = 1000, .xon_offset = 500, .alpha = 1};
    return {.cells = {100}, .headroom_pool = 1500, .pool = 12'000, .ports = {port, port, port}};
}

/// Until it pauses. Gives what it then holds outside its headroom.
std::uint32_t fill(SharedBuffer& buffer, std::uint32_t port) {
    while (!buffer.group(port, 3).pausing) {
        buffer.admit(port, 3, 64);
    }
    return buffer.group(port, 3).held;
}

TEST(SharedBuffer, EachPortPausesAtItsShareOfWhatTheOthersLeave) {
    SharedBuffer buffer(small_buffer(), link::lane_bit(3));
    EXPECT_EQ(fill(buffer, 0), 200 + 6000);
    EXPECT_EQ(fill(buffer, 1), 200 + 3000);
    EXPECT_EQ(fill(buffer, 2), 200 + 1500);
    EXPECT_EQ(buffer.plan().pause_threshold(0), 6200);
}

TEST(SharedBuffer, HeadroomEndsAtItsOwnSizeOrAtThePools) {
    SharedBuffer buffer(small_buffer(), link::lane_bit(3));
    for (const std::uint32_t port : {0, 1}) {
        fill(buffer, port);
        while (buffer.admit(port, 3, 64)) {
        }
    }
    EXPECT_EQ(buffer.group(0, 3).in_headroom, 1000);
    EXPECT_EQ(buffer.group(1, 3).in_headroom, 500);
}

TEST(SharedBuffer, APortResumesOnceItIsTheOffsetBelowARisingThreshold) {
    SharedBuffer buffer(small_buffer(), link::lane_bit(3));
    fill(buffer, 0);
    while (buffer.group(0, 3).pausing) {
        buffer.release(0, 3, 64);
    }
    // With 5,700 in the pool, the threshold is 6,300 there.
    EXPECT_EQ(buffer.group(0, 3).held, 200 + 5700);
}

TEST(SharedBuffer, LossyFramesNeverPauseAndAPoolOfTheirOwnSparesTheOthers) {
    BufferPlan plan = small_buffer();
    plan.lossy_pool = 4000;
    SharedBuffer buffer(plan, link::lane_bit(3));
    std::uint32_t queued = 0;
    while (buffer.admit(0, 0, 100) && buffer.may_queue(0, queued)) {
        queued += 100;
    }
    EXPECT_EQ(queued, 2100);
    EXPECT_FALSE(buffer.group(0, 0).pausing);
    EXPECT_EQ(fill(buffer, 1), 200 + 6000);
}

struct Incast {
    Rate rate;
    double metres;
};

/// Hosts 1 and 2 send the most wasteful frames to host 0, which takes none, while host 3 keeps
/// their cables busy the other way. Gives the drops, and the headroom that is recommended.
std::pair<std::uint64_t, std::uint32_t> worst_incast(Incast incast, std::optional<Bytes> headroom) {
    Parameters parameters{.topology = "star:4"};
    parameters.switches.buffer.fixed = Bytes::kib(32);
    parameters.switch_rules = {
        {"switch", "link.headroom", headroom ? to_string(*headroom) : "auto"}};
    Bench bench(
        parameters,
        {.framing = {wire::Network::roce_v2}, .rate = incast.rate, .cable_metres = incast.metres});
    bench.hosts[0].held_lane = 3;
    bench.hosts[3].send(200, 4178, 3, 0);
    bench.calendar.run_until(Time::us(500));
    bench.hosts[1].send(20'000, 145, 3, 0);
    bench.hosts[2].send(20'000, 145, 3, 0);
    bench.hosts[3].send(2000, 4178, 1, 1);
    bench.calendar.run_until(Time::ms(2));
    return {bench.fabric->counters().link.rx_headroom_discards,
            plan_buffer(bench.plan, 0).ports[1].headroom_needed};
}

TEST(Headroom, WhatIsRecommendedLosesNothingAndHalfOfItDrops) {
    for (const int gbps : {25, 50, 100, 200, 400, 800}) {
        for (const double metres : {5, 40, 300}) {
            const auto [drops, recommended] = worst_incast({Rate::gbps(gbps), metres}, {});
            EXPECT_EQ(drops, 0) << gbps << "G " << metres;
            const Bytes less{recommended / 2};
            EXPECT_GT(worst_incast({Rate::gbps(gbps), metres}, less).first, 0)
                << gbps << "G " << metres;
        }
    }
}

TEST(Headroom, SonicsTablesHaveTheKnownRows) {
    HCASIM_NEEDS_DATA();
    for (const auto& [name, rows, least, most] :
         std::vector<std::tuple<std::string, std::size_t, std::uint32_t, std::uint32_t>>{
             {"ACS-MSN2700", 15, 29'696, 104'448},
             {"ACS-MSN4700", 21, 32'768, 373'760},
             {"ACS-SN5600", 24, 45'056, 1'150'976},
             {"Arista-7060CX-32S", 15, 35'776, 268'736},
             {"Arista-7060X6-64PE-B-O128", 12, 445'770, 1'136'396},
             {"DellEMC-Z9332f-O32", 10, 68'580, 1'498'092}}) {
        const HeadroomTable table(data_file("switches/pg_profile_lookup." + name + ".ini"));
        const auto [low, high] = std::ranges::minmax(table.rows(), {}, &HeadroomRow::headroom);
        EXPECT_EQ(std::tuple(table.rows().size(), low.headroom, high.headroom),
                  std::tuple(rows, least, most));
    }
}

TEST(Headroom, APortTakesTheRowOfTheShortestCableThatIsLongEnough) {
    const ScratchFolder folder;
    const HeadroomTable table(folder.write("table.ini",
                                           "100000 300m 9000 1000 8000 0\n"
                                           "100000 5m 100 200 3000 -2 400\n"
                                           "25000 40m 100 200 500 1\n"));
    const HeadroomRow& row = table.row_for(Rate::gbps(100), 5);
    EXPECT_EQ(std::tuple(row.reserve, row.headroom, row.alpha, row.xon_offset),
              std::tuple(100U, 3000U, 0.25, std::optional{400U}));
    EXPECT_EQ(table.row_for(Rate::gbps(100), 6).reserve, 1000);
    EXPECT_EQ(table.row_for(Rate::gbps(100), 999).headroom, 8000);
    EXPECT_THROW(table.row_for(Rate::gbps(400), 5), InputError);
    EXPECT_THROW(HeadroomTable(folder.write("short.ini", "100000 5m 1 2 3\n")), InputError);
}

TEST(Flowlets, AFlowChangesItsPathOnlyAfterAGap) {
    Bench bench({.topology = "leaf-spine:2,4,1", .routing = Routing::flowlet},
                wire::Network::roce_v2);
    const auto uplinks_used = [&bench] {
        return std::ranges::count_if(std::array{1, 2, 3, 4},
                                     [&](int port) { return bench.sent(0, port) > 0; });
    };
    for (const Time gap : {Time::us(49), Time::us(51)}) {
        for (int burst = 0; burst < 30; ++burst) {
            bench.hosts[0].send(3, 1000, 3, 1);
            bench.run_for(gap);
        }
        EXPECT_EQ(uplinks_used(), gap < Time::us(50) ? 1 : 4);
    }
}

TEST(Ecn, MarksRiseInALineFromKminToKmax) {
    Parameters parameters{.topology = "star:3"};
    parameters.switches.ecn = {Bytes{1'000'000}, Bytes{2'000'000}, 0.5};
    Bench bench(parameters, wire::Network::roce_v2);
    // The queue grows to 3,000 frames while 3,000 leave, and then drains. Each way, a third of them
    // see it above kmax, and a third between the two.
    for (const int host : {1, 2}) {
        bench.hosts[host].traffic_class = wire::traffic_class(26, wire::kEcnCapable);
        bench.hosts[host].send(3000, 1000, 3, 0);
    }
    bench.calendar.run_until();
    EXPECT_NEAR(static_cast<double>(bench.fabric->counters().switches.marked), 2000 + 2000 * 0.25,
                60);
}

}  // namespace
}  // namespace hcasim::fabric::test
