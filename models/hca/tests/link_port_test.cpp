#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct PortStage : StageTest {
    PortStage() {
        link::Port::connect(stage.port(), neighbours.port(), Rate::gbps(8), Time::ns(100));
    }

    LinkPort stage{"stage", core, {contexts, caches, receive_buffer, roles}};
    Source<wire::Packet*> data{stage.packets};
    Source<wire::Packet*> acks{stage.acknowledgements};
    Sink<wire::Packet*> sink{"sink", calendar, stage.received.output()};
};

TEST_F(PortStage, AnAckPassesTheDataThatIsQueued) {
    const auto outgoing = [this](std::uint32_t psn, std::uint32_t length) {
        wire::Packet* packet = incoming({.psn = wire::Psn{psn}, .payload_length = length});
        packet->destination = 1;
        return packet;
    };
    data.send(outgoing(1, 1000));
    data.send(outgoing(2, 1000));
    acks.send(outgoing(3, 0));
    std::vector<std::string> calls = run();
    std::erase_if(calls, [](const std::string& call) { return call.starts_with("on_sent"); });
    EXPECT_THAT(calls, ElementsAre("received 1", "received 3", "received 2"));
}

TEST_F(PortStage, AnIntactPacketIsPassedOnWhenItsLastByteIsIn) {
    wire::Packet* intact = incoming({.payload_length = 936});
    wire::Packet* corrupt = incoming({});
    corrupt->corrupt = true;
    neighbours.port().send(intact);
    neighbours.port().send(corrupt);
    run();
    EXPECT_THAT(sink.items, ElementsAre(intact));
    // 1,000 bytes at a byte a nanosecond, and the cable.
    EXPECT_THAT(sink.times_ns, ElementsAre(1100));
    EXPECT_EQ(core.counters.rx_icrc_errors, 1);
}

TEST_F(PortStage, APacketForItsOwnAdapterKeepsItsBufferUntilItIsReleased) {
    wire::Packet* packet = incoming({});
    packet->source = 0;
    data.send(packet);
    EXPECT_THAT(run(), IsEmpty());
    ASSERT_THAT(sink.items, ElementsAre(packet));
    stage.release(packet);
    EXPECT_THAT(run(), ElementsAre("on_sent 64"));
}

}  // namespace
}  // namespace hcasim::hca::test
