#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct DmaRead : StageTest {
    DmaRead() : StageTest({.core = {.packet_fetches = 2}}) {}

    wire::Packet* send_job(std::uint32_t psn) {
        wire::Packet* packet = incoming({.psn = wire::Psn{psn}});
        source.send({packet, {0x100, 64}});
        return packet;
    }

    DmaReadEngine stage{"stage", core, {}};
    Source<ReadJob> source{stage.jobs};
    Sink<wire::Packet*> sink{"sink", calendar, stage.packets};
    FakeMemory memory{stage.dma};
};

TEST_F(DmaRead, PacketsLeaveInOrderThoughTheirReadsDoNot) {
    wire::Packet* first = send_job(1);
    wire::Packet* second = send_job(2);
    run();
    memory.finish_read(1);
    run();
    EXPECT_THAT(sink.items, IsEmpty());
    memory.finish_read(0);
    run();
    EXPECT_THAT(sink.items, ElementsAre(first, second));
}

TEST_F(DmaRead, NoMorePacketsAreReadAtOnceThanTheSettingAllows) {
    for (std::uint32_t psn = 0; psn < 3; ++psn) {
        send_job(psn);
    }
    run();
    EXPECT_EQ(memory.reads.size(), 2);
    memory.finish_read(0);
    run();
    EXPECT_EQ(memory.reads.size(), 3);
}

TEST_F(DmaRead, APacketGathersItsPiecesAndWaitsForAll) {
    memory.store<std::uint16_t>(0x100, 0x0201);
    memory.store<std::uint8_t>(0x900, 3);
    wire::Packet* packet = incoming({});
    packet->payload.resize(3);
    source.send({packet, {0x100, 2, kKey, true}, 0, false});
    source.send({packet, {0x900, 1, kKey, true}, 2, true});
    run();
    memory.finish_read(0);
    run();
    EXPECT_THAT(sink.items, IsEmpty());
    memory.finish_read(1);
    run();
    ASSERT_THAT(sink.items, ElementsAre(packet));
    EXPECT_THAT(packet->payload, ElementsAre(std::byte{1}, std::byte{2}, std::byte{3}));
}

}  // namespace
}  // namespace hcasim::hca::test
