#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Receiving : StageTest {
    explicit Receiving(Parameters given = {}) : StageTest(std::move(given)) {}

    wire::Packet* request(wire::Opcode opcode, std::uint32_t psn, std::uint32_t payload) {
        wire::TransportHeader header{.opcode = opcode, .dest_qp = 5, .psn = wire::Psn{psn}};
        header.ack_request = true;
        header.address = 0x4000;
        header.rkey = kKey;
        header.dma_length = 100;
        header.payload_length = payload;
        return incoming(header);
    }

    ReceiveTransport stage{"stage",
                           core,
                           {contexts, caches, reorder, receive_buffer, responder, roles, roles,
                            roles, roles, roles, roles}};
    Source<wire::Packet*> source{stage.packets};
    Sink<WriteJob> sink{"sink", calendar, stage.writes.output()};
};

TEST_F(Receiving, AReadWaitsUntilTheWriteBeforeItHasGoneToMemory) {
    make_qp(5);
    source.send(request(wire::Opcode::write_only, 0, 100));
    source.send(request(wire::Opcode::read_request, 1, 0));
    EXPECT_THAT(run(), ElementsAre("respond 5"));
    ASSERT_EQ(sink.items.size(), 1);
    EXPECT_EQ(sink.items[0].destination.address, 0x4000);
    EXPECT_EQ(sink.items[0].destination.length, 100);
    stage.on_payload_written();
    EXPECT_THAT(run(), ElementsAre("release 1", "respond 5"));
}

TEST_F(Receiving, APacketForNoQpOrFromAStrangerIsDropped) {
    source.send(request(wire::Opcode::write_only, 8, 100));
    EXPECT_THAT(run(), ElementsAre("release 8"));
    make_qp(5);
    wire::Packet* strange = request(wire::Opcode::write_only, 0, 100);
    strange->source = 2;
    source.send(strange);
    EXPECT_THAT(run(), ElementsAre("release 0"));
    EXPECT_EQ(core.counters.rx_undeliverable, 2);
}

TEST_F(Receiving, AMarkDrawsANotification) {
    make_qp(5);
    wire::Packet* marked = request(wire::Opcode::write_only, 0, 100);
    marked->congestion = wire::kFecn;
    source.send(marked);
    EXPECT_THAT(run(), ElementsAre("notify_sender 5", "respond 5"));
}

struct ReceivingUet : Receiving {
    ReceivingUet() : Receiving({.link = {.framing = {.network = wire::Network::uet}}}) {}
};

TEST_F(ReceivingUet, ATrimmedPacketDrawsANackAndAMarkNoNotification) {
    make_qp(5);
    wire::Packet* trimmed = request(wire::Opcode::write_only, 3, 100);
    trimmed->pds.trimmed = true;
    trimmed->traffic_class = wire::kCongestionExperienced;
    source.send(trimmed);
    EXPECT_THAT(run(), ElementsAre("nack 3", "release 3"));
    EXPECT_THAT(sink.items, IsEmpty());
}

}  // namespace
}  // namespace hcasim::hca::test
