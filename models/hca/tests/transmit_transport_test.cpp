#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Transmitting : StageTest {
    TransmitTransport stage{
        "stage",
        core,
        {contexts, caches, timers, throttles, responder, roles, roles, roles, roles, roles}};
    Source<Grant> source{stage.grants};
    Sink<ReadJob> reads{"reads", calendar, stage.reads.output()};
    Sink<wire::Packet*> acks{"acks", calendar, stage.acknowledgements};
};

TEST_F(Transmitting, ATurnSendsOneBurstAndGivesTheRestOfItsBufferBack) {
    QueuePair& qp = make_qp(5);
    add_write(qp, 10 * kMtu);
    source.send({&qp, 10'000});
    // Each has an LRH, a BTH, an ICRC and a VCRC, of 26 bytes, and the first a RETH of 16.
    EXPECT_THAT(run(), ElementsAre(fmt::format("take_back {}", 10'000 - 4 * (kMtu + 26) - 16)));
    EXPECT_THAT(reads.times_ns, ElementsAre(20, 24, 28, 32));
    ASSERT_EQ(reads.items.size(), 4);
    EXPECT_EQ(reads.items[3].source.address, 0x4000 + 3 * kMtu);
    EXPECT_EQ(to_string(reads.items[3].packet->header), "WRITE_MIDDLE psn=3 len=1024");

    stage.on_sent(reads.items[3].packet->receipt);
    EXPECT_THAT(run(), ElementsAre("free 1050"));
}

TEST_F(Transmitting, AnAckNeedsNoTurn) {
    QueuePair& qp = make_qp(5);
    QpResources resources(responder, qp);
    qp.responder.on_request({.opcode = wire::Opcode::write_only, .ack_request = true}, resources);
    stage.respond(qp);
    EXPECT_THAT(run(), IsEmpty());
    ASSERT_EQ(acks.items.size(), 1);
    EXPECT_EQ(acks.items[0]->header.opcode, wire::Opcode::acknowledge);
    EXPECT_THAT(reads.items, IsEmpty());
}

}  // namespace
}  // namespace hcasim::hca::test
