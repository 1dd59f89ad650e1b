#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct DmaWrite : StageTest {
    DmaWriteEngine stage{"stage", core, {roles, roles}};
    Source<WriteJob> source{stage.jobs};
    Sink<Completion*> sink{"sink", calendar, stage.completions};
    FakeMemory memory{stage.dma};
};

TEST_F(DmaWrite, APacketIsScatteredAndReleasedAfterItsLastPiece) {
    wire::Packet* packet = incoming({.psn = wire::Psn{7}});
    packet->payload = {std::byte{1}, std::byte{2}, std::byte{3}};
    source.send({packet, {0x100, 1, kKey, true}, 0, false});
    EXPECT_THAT(run(), IsEmpty());
    source.send({packet, {0x200, 2, kKey, true}, 1, true});
    EXPECT_THAT(run(), ElementsAre("release 7", "payload_written"));
    EXPECT_EQ(memory.load<std::uint16_t>(0x100), 0x0001);
    EXPECT_EQ(memory.load<std::uint16_t>(0x200), 0x0302);
}

TEST_F(DmaWrite, ACompletionStaysBehindAPayloadThatWaitsForCredits) {
    Completion completion;
    memory.has_credits = false;
    source.send({incoming({}), {0x100, 8}});
    source.send({incoming({}), {0x200, 8}});
    source.send({.completion = &completion});
    run();
    EXPECT_EQ(memory.writes.size(), 1);
    EXPECT_THAT(sink.items, IsEmpty());
    memory.return_credits();
    run();
    EXPECT_EQ(memory.writes.size(), 2);
    EXPECT_THAT(sink.items, ElementsAre(&completion));
}

}  // namespace
}  // namespace hcasim::hca::test
