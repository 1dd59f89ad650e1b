#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Doorbells : StageTest {
    void ring(std::uint32_t offset, std::uint64_t qp, std::uint32_t count) {
        source.send({offset, qp << 32 | count});
    }

    CommandUnit commands{"commands", core, {contexts, no_firmware}};
    EventUnit events{"events", core, {contexts, roles}};
    DoorbellUnit stage{"stage", core, {contexts, caches, commands, events, roles, roles, roles}};
    Source<pcie::RegisterWrite> source{stage.writes};
    Sink<QueuePair*> sink{"sink", calendar, stage.send_doorbells};
};

TEST_F(Doorbells, ASendDoorbellReachesTheSchedulerAfterTheStagesLatency) {
    QueuePair& qp = make_qp(5);
    ring(HCA_REG_SEND_DOORBELL, 5, 3);
    ring(HCA_REG_SEND_DOORBELL, 6, 1);
    run();
    EXPECT_THAT(sink.items, ElementsAre(&qp));
    EXPECT_THAT(sink.times_ns, ElementsAre(10));
    EXPECT_EQ(qp.send_ring.posted, 3);
}

TEST_F(Doorbells, OneThatFindsNoRoomIsDroppedForItsRecord) {
    make_qp(5);
    sink.set_open(false);
    ring(HCA_REG_SEND_DOORBELL, 5, 1);
    ring(HCA_REG_SEND_DOORBELL, 5, 2);
    EXPECT_THAT(run(), ElementsAre("read_sends 5"));
    EXPECT_EQ(core.counters.dropped_doorbells, 1);
}

TEST_F(Doorbells, ACountBeyondTheRingIsFatal) {
    make_qp(5);
    ring(HCA_REG_RECEIVE_DOORBELL, 5, 4);
    ring(HCA_REG_SEND_DOORBELL, 5, 5);
    EXPECT_THAT(run(), ElementsAre("fetch_receives 4", "fatal 5"));
}

}  // namespace
}  // namespace hcasim::hca::test
