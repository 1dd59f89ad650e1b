// UC and UD, and what holds a request back: fences, read limits, credits and draining.

#include <gmock/gmock.h>

#include "models/transport/request_packet.h"
#include "models/transport/tests/connection.h"

namespace hcasim::transport::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// Sends all that can go without a response.
std::size_t burst(Connection& link) {
    while (link.requester.can_send(link.queue())) {
        link.transmit();
    }
    return link.requests.size();
}

TEST(Uc, ALossDropsItsMessageAndTheNextReusesTheReceive) {
    Connection link({.service = Service::uc});
    link.target.receives = 1;
    link.post(send(4 * kMtu));
    link.post(send(5));
    EXPECT_EQ(link.exchange_losing({"SEND_MIDDLE"}).size(), 5);
    EXPECT_EQ(link.completions, std::vector(2, Status::success));
    EXPECT_THAT(link.target.deliveries,
                ElementsAre(Delivery{Status::success, 5, 0, pattern(1, 5)}));
    EXPECT_EQ(link.timer, TimerAction::stop);
}

TEST(Uc, ARemoteMistakeCostsOnlyItsMessage) {
    Connection link({.service = Service::uc});
    link.target.capacity = 4;
    link.post(write(8, 5000));
    link.post(send(5));
    link.post(with_immediate(write(300), 3));
    link.exchange();
    EXPECT_THAT(link.target.deliveries, ElementsAre(Delivery{Status::local_length_error},
                                                    Delivery{Status::success, 300, 3}));
    EXPECT_FALSE(link.responder.state().failed);
}

TEST(Uc, ItsSendQueueRecoversFromALocalError) {
    Connection link({.service = Service::uc});
    link.post(read(8));
    link.post(send(1));
    link.requester.configure({.service = Service::uc, .mtu = kMtu}, false);
    link.post(send(2));
    EXPECT_THAT(link.exchange(), ElementsAre("> SEND_ONLY psn=0 len=2"));
    EXPECT_THAT(link.completions,
                ElementsAre(Status::local_qp_operation_error, Status::flushed, Status::success));
}

TEST(Ud, ADatagramNeedsTheQkeyAndLandsAfterRoomForAGrh) {
    Connection link({.service = Service::ud, .qp = 5, .qkey = 77});
    for (const std::uint32_t qkey : {76U, 77U, 0x80000000U}) {
        link.post({.length = 3, .dest_qp = 9, .qkey = qkey});
    }
    burst(link);
    EXPECT_EQ(link.requests[0].header.opcode, wire::Opcode{0x64});
    EXPECT_EQ(link.requests[0].header.source_qp, 5);
    EXPECT_EQ(link.requests[0].header.dest_qp, 9);
    link.exchange();
    ASSERT_EQ(link.target.deliveries.size(), 2);
    EXPECT_EQ(link.target.deliveries[0].length, 43);
    EXPECT_EQ(link.target.deliveries[0].data.at(40), link.buffers[1][0]);
}

TEST(Limits, EachServiceHasItsOwnOperationsAndLongestMessage) {
    const Attributes datagram{.service = Service::ud, .mtu = 1024};
    EXPECT_EQ(check_request(datagram, send(1024)), Status::success);
    EXPECT_EQ(check_request(datagram, send(1025)), Status::local_length_error);
    EXPECT_EQ(check_request(datagram, write(1)), Status::local_qp_operation_error);
    EXPECT_EQ(check_request({}, write(0x80000000)), Status::success);
    EXPECT_EQ(check_request({}, write(0x80000001)), Status::local_length_error);
    EXPECT_EQ(check_request({.max_rd_atomic = 0}, read(1)), Status::local_qp_operation_error);
}

TEST(Limits, AReadOfHalfThePsnSpaceWaitsUntilItIsAlone) {
    std::vector<WorkRequest> slots{send(1), read(0x80000000)};
    const SendQueue queue{slots, 2};
    Requester requester({.mtu = 256}, Psn{5});
    requester.next_packet(queue);
    EXPECT_FALSE(requester.can_send(queue));
    requester.on_response(queue, {.opcode = wire::Opcode::acknowledge, .psn = Psn{5}});
    ASSERT_TRUE(requester.can_send(queue));
    requester.next_packet(queue);
    EXPECT_EQ(requester.state().next_psn, Psn{0x800006});
}

TEST(Ordering, ReadsAndAtomicsStopAtTheirLimit) {
    Connection link({.max_rd_atomic = 2});
    for (const WorkRequest& request : {read(8), fetch_add(1), read(8), send(1)}) {
        link.post(request);
    }
    EXPECT_EQ(burst(link), 2);
    link.exchange();
    EXPECT_EQ(link.completions.size(), 4);
}

TEST(Ordering, AFenceWaitsForReadsOnly) {
    Connection link;
    link.post(write(8));
    link.post({.fence = true});
    link.post(read(8));
    link.post({.fence = true});
    EXPECT_EQ(burst(link), 3);
}

TEST(Ordering, DrainingFinishesWhatHasStartedAndStartsNothing) {
    Connection link;
    link.post(send(2 * kMtu));
    link.post(send(1));
    link.transmit();
    link.requester.configure({.mtu = kMtu}, true);
    EXPECT_FALSE(link.requester.state().drained);
    link.exchange();
    EXPECT_TRUE(link.requester.state().drained);
    EXPECT_EQ(link.completions.size(), 1);
}

TEST(Credits, WithoutOneOnlyAProbeIsSent) {
    Connection link;
    link.target.shared_queue = false;
    link.target.receives = 2;
    link.post(send(1));
    link.exchange();
    // The ACK gave one credit.
    for (const WorkRequest& request : {send(1), write(1), send(3 * kMtu), write(1)}) {
        link.post(request);
    }
    EXPECT_EQ(burst(link), 3);
    EXPECT_EQ(wire::to_string(link.requests[2].header), "SEND_FIRST psn=3 len=256 ackreq");
    link.target.receives += 1;
    link.exchange();
    EXPECT_EQ(link.completions, std::vector(5, Status::success));
}

TEST(Headers, OnlyALastPacketThatCompletesAReceiveIsSolicited) {
    const auto solicited = [](WorkRequest request, std::uint32_t index) {
        request.solicited = true;
        return request_packet({.mtu = kMtu}, request, index).solicited;
    };
    EXPECT_FALSE(solicited(send(300), 0));
    EXPECT_TRUE(solicited(send(300), 1));
    EXPECT_TRUE(solicited(with_immediate(write(1), 0), 0));
    EXPECT_FALSE(solicited(write(1), 0));
}

TEST(Headers, ASendWithInvalidateRevokesTheKey) {
    Connection link;
    link.post({.operation = Operation::send_with_invalidate, .length = 300, .immediate = kRkey});
    link.post(write(1));
    link.exchange();
    EXPECT_THAT(link.completions, ElementsAre(Status::success, Status::remote_access_error));
    EXPECT_EQ(link.target.deliveries.at(0).immediate, kRkey);
}

TEST(Headers, TheMsnWrapsAt24Bits) {
    Connection link;
    link.responder.open({.mtu = kMtu}, {}, 0xFFFFFF);
    link.post(send(1));
    link.exchange();
    EXPECT_EQ(link.responder.state().msn, 0);
}

}  // namespace
}  // namespace hcasim::transport::test
