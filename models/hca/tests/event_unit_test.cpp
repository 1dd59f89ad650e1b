#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Interrupts : StageTest {
    CompletionQueue& make_cq(const hca_cq_context& context) {
        hca_object cq{};
        cq.as.cq = context;
        store(HCA_CQ, 1, cq);
        return *contexts.cq(1);
    }

    EventUnit stage{"stage", core, {contexts, roles}};
    FakeMemory memory{stage.dma};
};

TEST_F(Interrupts, AMaskedVectorsMessageWaitsUntilItIsUnmasked) {
    CompletionQueue& cq = make_cq({.log_size = 4});
    stage.write_table(HCA_REG_MSIX_TABLE, 0x500);
    stage.arm(1, 0, Arming::any);
    ++cq.produced;
    stage.on_written(1);
    EXPECT_EQ(stage.pending(), 1);
    EXPECT_THAT(memory.writes, IsEmpty());
    stage.write_table(HCA_REG_MSIX_TABLE + 8, 42);
    EXPECT_EQ(memory.load<std::uint32_t>(0x500), 42);
    EXPECT_EQ(stage.pending(), 0);
}

TEST_F(Interrupts, ModerationWaitsForItsPeriodOrItsCount) {
    CompletionQueue& cq = make_cq(
        {.log_size = 4, .event_queue = 9, .moderation_period_ns = 15'000, .moderation_count = 2});
    stage.arm(1, 0, Arming::any);
    ++cq.produced;
    stage.on_written(1);
    EXPECT_THAT(run(), IsEmpty());
    EXPECT_THAT(run(), ElementsAre("post 9"));

    stage.arm(1, 1, Arming::any);
    cq.produced += 2;
    stage.on_written(1);
    EXPECT_THAT(neighbours.calls, ElementsAre("post 9"));
}

}  // namespace
}  // namespace hcasim::hca::test
