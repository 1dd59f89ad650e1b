#include <gtest/gtest.h>

#include "models/link/tests/end_port.h"

namespace hcasim::link::test {
namespace {

struct Cable {
    Cable(const Parameters& given, Bytes buffer, Time latency)
        : parameters(given),
          sender(calendar, pool, parameters, buffer),
          receiver(calendar, pool, parameters, buffer) {
        Port::connect(sender.port, receiver.port, Rate::gbps(100), latency);
    }

    Parameters parameters;
    Calendar calendar;
    wire::PacketPool pool;
    EndPort sender;
    EndPort receiver;
};

const Parameters kEthernet{.framing = {wire::Network::roce_v2}};

TEST(Port, APacketTakesItsSerialisationAndTheCable) {
    Cable cable(kEthernet, Bytes::kib(64), Time::us(1));
    cable.sender.send(2, 1230);
    cable.calendar.run_until();
    // With the gap, 1,250 bytes take 100 ns at 100 Gb/s.
    EXPECT_EQ(cable.receiver.arrivals.at(0).time, Time::ns(1100));
    EXPECT_EQ(cable.receiver.arrivals.at(1).time, Time::ns(1200));
}

TEST(Port, LanesTakeTurns) {
    Cable cable({}, Bytes::kib(64), Time::ns(10));
    cable.sender.send(3, 1000, 1);
    cable.sender.send(3, 1000, 5);
    cable.calendar.run_until();
    ASSERT_EQ(cable.receiver.arrivals.size(), 6);
    for (std::size_t index = 0; index < 6; ++index) {
        EXPECT_EQ(cable.receiver.arrivals[index].lane, index % 2 == 0 ? 1 : 5);
    }
}

TEST(InfinibandPort, ALongCableIsLimitedToCreditsOverTheRoundTrip) {
    Cable cable({}, Bytes::kib(16), Time::us(50));
    cable.sender.send(400, 4096);
    cable.calendar.run_until();
    // Four packets a round trip of 100 us, one packet time (327.68 ns) and one credit packet.
    const Time span = cable.receiver.arrivals.at(396).time - cable.receiver.arrivals.at(0).time;
    EXPECT_NEAR(span.in_ns(), 99 * (100'000 + 327.68 + 0.48), 1);
}

TEST(InfinibandPort, AFullVlStopsOnlyItself) {
    Cable cable({}, Bytes::kib(16), Time::ns(100));
    cable.receiver.held_lane = 0;
    cable.sender.send(10, 4096, 0);
    cable.sender.send(10, 4096, 1);
    cable.calendar.run_until();
    EXPECT_EQ(cable.receiver.arrivals.size(), 4 + 10);
    EXPECT_EQ(cable.sender.port.blockage(), "has no credits on VL 0");
    cable.receiver.stop_holding();
    cable.calendar.run_until();
    EXPECT_EQ(cable.receiver.arrivals.size(), 20);
    EXPECT_EQ(cable.sender.port.blockage(), std::nullopt);
}

TEST(EthernetPort, OnlyThePausedPriorityStopsAndItResumes) {
    Cable cable(kEthernet, Bytes::kib(16), Time::us(1));
    cable.receiver.held_lane = 3;
    cable.sender.send(100, 4096, 3);
    cable.sender.send(100, 4096, 0);
    // Many times the longest pause, so it must have been refreshed.
    cable.calendar.run_until(Time::ms(5));
    EXPECT_EQ(cable.receiver.arrivals.size() - cable.receiver.held.size(), 100);
    EXPECT_LT(cable.receiver.held.size(), 12);
    EXPECT_EQ(cable.sender.port.blockage(), "is paused on priority 3");

    const Time resumed = cable.calendar.now();
    cable.receiver.stop_holding();
    cable.calendar.run_until();
    ASSERT_EQ(cable.receiver.arrivals.size(), 200);
    EXPECT_LT(cable.receiver.arrivals.back().time - resumed, Time::us(40));
    EXPECT_EQ(cable.receiver.port.counters().rx_headroom_discards, 0);
}

std::uint64_t discards(const Parameters& parameters, Time latency) {
    Cable cable(parameters, Bytes::kib(16), latency);
    cable.receiver.held_lane = 0;
    // Traffic the other way delays the PFC frame.
    cable.receiver.send(500, 4174, 1);
    cable.sender.send(500, 4174);
    cable.calendar.run_until(Time::ms(1));
    const Counters& counters = cable.receiver.port.counters();
    return parameters.pfc ? counters.rx_headroom_discards : counters.rx_buffer_discards;
}

TEST(EthernetPort, HeadroomMustCoverTheRoundTrip) {
    for (const int nanoseconds : {0, 25, 170, 1500, 10'000}) {
        EXPECT_EQ(discards(kEthernet, Time::ns(nanoseconds)), 0) << nanoseconds;
    }
    Parameters too_little = kEthernet;
    // A round trip of 3 us holds 37,500 bytes.
    too_little.headroom = Bytes{30'000};
    EXPECT_GT(discards(too_little, Time::ns(1500)), 0);
}

TEST(EthernetPort, WithoutPfcAFullBufferDrops) {
    Parameters lossy = kEthernet;
    lossy.pfc = false;
    EXPECT_EQ(discards(lossy, Time::ns(100)), 500 - 3);
}

}  // namespace
}  // namespace hcasim::link::test
