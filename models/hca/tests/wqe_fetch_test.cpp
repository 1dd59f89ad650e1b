#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Fetching : StageTest {
    WqeFetch stage{"stage", core, {contexts, roles, roles, roles}};
    Source<Grant> source{stage.grants_in};
    Sink<Grant> sink{"sink", calendar, stage.grants_out};
    FakeMemory memory{stage.dma};
};

TEST_F(Fetching, ATurnWithoutWqesIsGivenBackAndTheNextPassesOnceTheyHaveCome) {
    QueuePair& qp = make_qp(5);
    memory.store(kSendRing, hca_send_wqe{.id = 77, .opcode = HCA_WR_SEND});
    qp.send_ring.posted = 1;
    source.send({&qp, 5000});
    EXPECT_THAT(run(), ElementsAre("take_back 5000"));
    memory.finish_read(0);
    source.send({&qp, 5000});
    EXPECT_THAT(run(), ElementsAre("settle 5"));
    EXPECT_EQ(sink.items.size(), 1);
    EXPECT_EQ(qp.sends.front().id, 77);
}

TEST_F(Fetching, ARangeThatWrapsTakesTwoReadsAndIsTakenInOrder) {
    QueuePair& qp = make_qp(5);
    qp.context.send_ring.first_index = 3;
    qp.reset();
    qp.context.state = HCA_QP_RTS;
    qp.send_ring.posted = 6;
    stage.fetch_sends(qp);
    ASSERT_EQ(memory.reads.size(), 2);
    EXPECT_EQ(memory.reads[0].address, kSendRing + 3 * 64);
    EXPECT_EQ(memory.reads[1].length, 2 * 64);
    memory.finish_read(1);
    EXPECT_EQ(qp.sends.size(), 0);
    memory.finish_read(0);
    EXPECT_EQ(qp.sends.size(), 3);
}

template <class Needs>
concept CanLeaveOutItsLastLink = requires(ContextMemory& contexts, Link<TransmitBuffer> buffer,
                                          Link<ReceiveProgress> receiver) {
    Needs{contexts, buffer, receiver};
};

static_assert(!CanLeaveOutItsLastLink<WqeFetch::Needs>, "a missing link fails to compile");

}  // namespace
}  // namespace hcasim::hca::test
