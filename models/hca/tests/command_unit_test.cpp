#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct CommandRing : StageTest {
    CommandUnit stage{"stage", core, {contexts, no_firmware}};
    FakeMemory memory{stage.dma};
};

TEST_F(CommandRing, EachEntryIsReadCarriedOutAndWrittenBackBeforeTheNext) {
    constexpr std::uint64_t kRing = 0x3000;
    memory.store(kRing, hca_command{.opcode = HCA_CMD_CREATE, .kind = HCA_PD});
    memory.store(kRing + HCA_COMMAND_STRIDE, hca_command{.opcode = 99});
    stage.set_ring(kRing);
    stage.ring_doorbell(2);
    run();
    ASSERT_EQ(memory.reads.size(), 1);
    memory.finish_read(0);
    run();
    const auto first = memory.load<hca_command>(kRing);
    EXPECT_EQ(first.done, 1);
    EXPECT_EQ(first.status, HCA_CMD_OK);
    EXPECT_EQ(first.number, 1);
    memory.finish_read(1);
    run();
    EXPECT_EQ(memory.load<hca_command>(kRing + HCA_COMMAND_STRIDE).status, HCA_CMD_BAD_OPCODE);
}

TEST_F(CommandRing, AResetDestroysEveryObject) {
    make_qp(5);
    stage.request_reset();
    EXPECT_EQ(contexts.qp(5), nullptr);
    EXPECT_EQ(stage.ring_address(0), 0);
}

}  // namespace
}  // namespace hcasim::hca::test
