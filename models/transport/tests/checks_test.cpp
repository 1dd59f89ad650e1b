// Each check, with the NAK, the completion statuses and the asynchronous error that follow it.

#include <gmock/gmock.h>

#include <utility>

#include "models/transport/tests/connection.h"

namespace hcasim::transport::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using wire::Opcode;

/// The request, and a send behind it, which must be flushed.
void expect_failure(Connection& link, const WorkRequest& request, const std::string& nak,
                    Status status) {
    link.post(request);
    link.post(send(1));
    EXPECT_EQ(link.exchange().back(), "< " + nak);
    EXPECT_THAT(link.completions, ElementsAre(status, Status::flushed));
    EXPECT_TRUE(link.responder.state().failed);
}

Packet forged(Opcode opcode, std::uint32_t psn, std::uint32_t payload,
              std::uint32_t dma_length = 0) {
    return {{.opcode = opcode,
             .psn = Psn{psn},
             .payload_length = payload,
             .rkey = kRkey,
             .dma_length = dma_length},
            Buffer(payload)};
}

Verdict verdict_on_last(const std::vector<Packet>& packets, const Attributes& attributes = {}) {
    Connection link(attributes);
    Verdict verdict = Verdict::executed;
    for (const Packet& packet : packets) {
        EXPECT_EQ(verdict, Verdict::executed);
        verdict = link.deliver_request(packet).verdict;
    }
    return verdict;
}

TEST(ResponderChecks, KeyBoundsAndRightsGiveARemoteAccessError) {
    WorkRequest wrong_key = write(8);
    wrong_key.rkey = 0xBAD;
    for (const WorkRequest& request :
         {wrong_key, write(300, 3797), read(2, 4095), fetch_add(1, 4096), read(8), fetch_add(1)}) {
        Connection link;
        if (request.remote_address == 0) {
            link.target.rights = kRemoteWrite;
        }
        expect_failure(link, request, "NAK_REMOTE_ACCESS psn=0", Status::remote_access_error);
        EXPECT_THAT(link.target.errors, ElementsAre(AsyncError::access_violation));
        EXPECT_EQ(link.target.memory, pattern(1000, 4096));
    }
}

TEST(ResponderChecks, AWriteWithImmediateReportsABadKeyOnItsReceive) {
    Connection link;
    expect_failure(link, with_immediate(write(8, 5000), 1), "NAK_REMOTE_ACCESS psn=0",
                   Status::remote_access_error);
    EXPECT_EQ(link.target.deliveries.at(0).status, Status::local_access_error);
    EXPECT_THAT(link.target.errors, IsEmpty());
}

TEST(ResponderChecks, AMisalignedAtomicIsAnInvalidRequest) {
    Connection link;
    expect_failure(link, fetch_add(1, 4), "NAK_INVALID_REQUEST psn=0",
                   Status::remote_invalid_request);
    EXPECT_THAT(link.target.errors, ElementsAre(AsyncError::access_violation));
}

TEST(ResponderChecks, AnOperationThatTheQpDoesNotAllowIsAnInvalidRequest) {
    Connection link({.access = kRemoteWrite});
    expect_failure(link, read(8), "NAK_INVALID_REQUEST psn=0", Status::remote_invalid_request);
    EXPECT_THAT(link.target.errors, ElementsAre(AsyncError::invalid_request));
}

TEST(ResponderChecks, ASendOneByteTooLongIsALengthError) {
    Connection link;
    link.target.capacity = 300;
    link.post(send(300));
    link.post(send(301));
    EXPECT_EQ(link.exchange().back(), "< NAK_INVALID_REQUEST psn=3");
    EXPECT_THAT(link.completions, ElementsAre(Status::success, Status::remote_invalid_request));
    EXPECT_EQ(link.target.deliveries.at(1).status, Status::local_length_error);
}

TEST(ResponderChecks, AFaultyReceiveWqeIsARemoteOperationError) {
    Connection link;
    link.target.receive_error = Status::local_protection_error;
    expect_failure(link, send(8), "NAK_REMOTE_OPERATION psn=0", Status::remote_operation_error);
    EXPECT_EQ(link.target.deliveries.at(0).status, Status::local_protection_error);
}

TEST(ResponderChecks, OpcodesMustComeInOrder) {
    const Packet first = forged(Opcode::send_first, 0, kMtu);
    EXPECT_EQ(verdict_on_last({forged(Opcode::send_middle, 0, kMtu)}), Verdict::bad_opcode);
    EXPECT_EQ(verdict_on_last({first, forged(Opcode::send_only, 1, 1)}), Verdict::bad_opcode);
    EXPECT_EQ(verdict_on_last({first, forged(Opcode::write_last, 1, 1)}), Verdict::bad_opcode);
    EXPECT_EQ(verdict_on_last({first, forged(Opcode::read_request, 1, 0)}), Verdict::bad_opcode);
    EXPECT_EQ(verdict_on_last({forged(Opcode{0x1F}, 0, 0)}), Verdict::bad_opcode);
    EXPECT_EQ(verdict_on_last({forged(Opcode{0x24}, 0, 1)}), Verdict::discarded);
}

TEST(ResponderChecks, ACnpIsNoRequest) {
    EXPECT_EQ(verdict_on_last({{wire::cnp_header(0)}}), Verdict::discarded);
}

TEST(ResponderChecks, LengthsMustFitTheOpcodeAndTheReth) {
    const Packet first = forged(Opcode::write_first, 0, kMtu, kMtu + 10);
    for (const std::vector<Packet>& packets : std::vector<std::vector<Packet>>{
             {forged(Opcode::send_first, 0, kMtu - 4)},
             {forged(Opcode::send_only, 0, kMtu + 1)},
             {forged(Opcode::send_first, 0, kMtu), forged(Opcode::send_last, 1, 0)},
             {forged(Opcode::write_only, 0, 8, 9)},
             {first, forged(Opcode::write_last, 1, 11)},
             {first, forged(Opcode::write_middle, 1, kMtu)},
             {forged(Opcode::read_request, 0, 4)},
             {forged(Opcode::read_request, 0, 0, 0x80000001)}}) {
        EXPECT_EQ(verdict_on_last(packets), Verdict::bad_length)
            << wire::to_string(packets.back().header);
    }
}

TEST(ResponderChecks, MoreReadsThanAgreedAreRefused) {
    const std::vector<Packet> reads{forged(Opcode::read_request, 0, 0, 1),
                                    forged(Opcode::read_request, 1, 0, 1)};
    EXPECT_EQ(verdict_on_last(reads, {.max_dest_rd_atomic = 2}), Verdict::executed);
    EXPECT_EQ(verdict_on_last(reads, {.max_dest_rd_atomic = 1}), Verdict::too_many_reads);
}

TEST(ResponderChecks, ARegionThatGoesAwayMidMessageIsNoticed) {
    for (const WorkRequest& request : {write(2 * kMtu), read(2 * kMtu)}) {
        Connection link;
        link.post(request);
        link.transmit();
        link.deliver_request(std::exchange(link.requests, {}).at(0));
        link.target.rights = 0;
        if (link.responder.can_respond()) {
            link.respond();
        }
        link.exchange();
        EXPECT_THAT(link.completions, ElementsAre(Status::remote_access_error));
    }
}

TEST(ResponderChecks, ADuplicateReadIsCheckedAgainAndAnUnknownOneIgnored) {
    Connection link;
    link.post(read(8));
    link.exchange();
    link.deliver_request(forged(Opcode::read_request, Psn::kMask, 0, 8));
    link.deliver_request(forged(Opcode::read_request, 0, 0, 1000));
    link.deliver_request(forged(Opcode::fetch_add, 0, 0));
    EXPECT_FALSE(link.responder.can_respond());
    link.target.rights = 0;
    EXPECT_EQ(link.deliver_request(forged(Opcode::read_request, 0, 0, 8)).verdict,
              Verdict::access_violation);
}

TEST(ResponderChecks, AWrongPkeyIsDroppedInSilenceAtBothEnds) {
    Connection link({.pkey = 0x8001});
    link.post(send(1));
    link.transmit();
    EXPECT_EQ(link.deliver_request(forged(Opcode::send_only, 0, 1)).verdict, Verdict::bad_pkey);
    EXPECT_FALSE(link.responder.can_respond());
    EXPECT_EQ(link.deliver_response(forged(Opcode::acknowledge, 0, 0)).finding, Finding::bad_pkey);
}

TEST(ResponderChecks, APacketWaitsForAWqeThatIsBeingFetched) {
    Connection link;
    link.target.fetching = true;
    const ResponderSeat before = link.responder;
    EXPECT_EQ(link.deliver_request(forged(Opcode::send_only, 0, 1)).verdict,
              Verdict::wait_for_receive);
    EXPECT_EQ(link.responder, before);
}

TEST(ResponderChecks, ShuttingDownAbandonsWhatIsOwed) {
    Connection link;
    link.deliver_request(forged(Opcode::read_request, 0, 0, 8));
    link.responder.shut_down();
    EXPECT_FALSE(link.responder.can_respond());
    EXPECT_EQ(link.deliver_request(forged(Opcode::send_only, 1, 1)).verdict, Verdict::discarded);
}

TEST(RequesterChecks, AFaultyWqeFailsInItsTurnAndIsNeverSent) {
    WorkRequest short_atomic = fetch_add(1);
    short_atomic.length = 4;
    for (const auto& [request, status] :
         {std::pair{WorkRequest{.error = Status::local_protection_error},
                    Status::local_protection_error},
          std::pair{short_atomic, Status::local_length_error}}) {
        Connection link;
        link.post(send(1));
        link.post(request);
        link.post(send(1));
        EXPECT_EQ(link.exchange().size(), 2);
        EXPECT_THAT(link.completions, ElementsAre(Status::success, status, Status::flushed));
    }
}

TEST(RequesterChecks, AResponseOfTheWrongKindOrLengthIsABadResponse) {
    Packet reserved_nak = forged(Opcode::acknowledge, 0, 0);
    reserved_nak.header.syndrome = wire::Syndrome{0x67};
    Packet reserved_syndrome = reserved_nak;
    reserved_syndrome.header.syndrome = wire::Syndrome{0x40};
    Packet nak_with_data = forged(Opcode::read_response_only, 0, 8);
    nak_with_data.header.syndrome = wire::Syndrome{0x60};
    for (const Recovery recovery : {Recovery::go_back_n, Recovery::selective}) {
        for (const Packet& response :
             {forged(Opcode::read_response_only, 0, 7), forged(Opcode::atomic_acknowledge, 0, 0),
              reserved_nak, reserved_syndrome, nak_with_data}) {
            Connection link({.recovery = recovery});
            link.post(read(8));
            link.transmit();
            link.deliver_response(response);
            EXPECT_THAT(link.completions, ElementsAre(Status::bad_response));
        }
    }
}

TEST(RequesterChecks, AnAckForWhatWasNeverSentIsIgnored) {
    Connection link;
    link.post(send(1));
    link.post(send(1));
    link.transmit();
    EXPECT_EQ(link.deliver_response(forged(Opcode::acknowledge, 1, 0)).finding, Finding::stale);
    EXPECT_THAT(link.completions, IsEmpty());
}

}  // namespace
}  // namespace hcasim::transport::test
