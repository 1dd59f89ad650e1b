#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Records : StageTest {
    RecordReader stage{"stage", core, {roles, roles, roles, roles}};
    FakeMemory memory{stage.dma};
};

TEST_F(Records, AQueueHasOneReadInFlightAndReadsAgainIfAskedMeanwhile) {
    QueuePair& qp = make_qp(5);
    memory.store<std::uint32_t>(kRecord, 2);
    stage.read_sends(qp);
    stage.read_sends(qp);
    EXPECT_EQ(memory.reads.size(), 1);
    memory.finish_read(0);
    EXPECT_EQ(qp.send_ring.posted, 2);
    EXPECT_EQ(memory.reads.size(), 2);
    EXPECT_THAT(run(), ElementsAre("wake 5"));
}

TEST_F(Records, AReadThatOutlivesAResetChangesNothing) {
    QueuePair& qp = make_qp(5);
    memory.store<std::uint32_t>(kRecord, 2);
    stage.read_sends(qp);
    qp.reset();
    memory.finish_read(0);
    EXPECT_EQ(qp.send_ring.posted, 0);
}

}  // namespace
}  // namespace hcasim::hca::test
