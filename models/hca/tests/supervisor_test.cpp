#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Supervising : StageTest {
    Gate<WriteJob> writes{caches, 16, {}};
    Supervisor stage{"stage",
                     core,
                     {writes, contexts, caches, reorder, timers, deliveries, roles, roles, roles,
                      roles, no_firmware}};
    Sink<WriteJob> sink{"sink", calendar, writes.output()};
};

TEST_F(Supervising, AFatalErrorFlushesEachRequestInOrder) {
    QueuePair& qp = make_qp(5);
    add_write(qp, 10);
    add_write(qp, 20);
    stage.fatal(qp);
    run();
    EXPECT_EQ(qp.context.state, HCA_QP_ERR);
    ASSERT_EQ(sink.items.size(), 2);
    EXPECT_EQ(sink.items[0].completion->cqe.id, 10);
    EXPECT_EQ(sink.items[1].completion->cqe.id, 20);
    EXPECT_EQ(sink.items[1].completion->cqe.status, HCA_WC_WR_FLUSH_ERR);
}

TEST_F(Supervising, AnAckTimeoutOfOneExpiresAfter8192Nanoseconds) {
    QueuePair& qp = make_qp(5);
    qp.context.timeout = 1;
    stage.apply(qp, {.timer = transport::TimerAction::start_ack_timeout}, {});
    kernel.run_until(Time::ns(8191));
    EXPECT_THAT(neighbours.calls, ElementsAre("wake 5"));
    EXPECT_THAT(run(), ElementsAre("wake 5", "timeout 5"));
}

TEST_F(Supervising, AnEventGoesToTheCqThatTakesEvents) {
    stage.raise_event(HCA_EVENT_COMM_EST, 5);
    hca_object cq{};
    cq.as.cq = {.takes_events = 1};
    store(HCA_CQ, 3, cq);
    stage.raise_event(HCA_EVENT_SQ_DRAINED, 5);
    run();
    ASSERT_EQ(sink.items.size(), 1);
    EXPECT_EQ(sink.items[0].completion->cq, 3);
    EXPECT_EQ(sink.items[0].completion->cqe.status, HCA_EVENT_SQ_DRAINED);
}

}  // namespace
}  // namespace hcasim::hca::test
