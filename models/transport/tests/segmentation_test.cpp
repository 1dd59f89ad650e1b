#include <gmock/gmock.h>

#include "models/transport/tests/connection.h"

namespace hcasim::transport::test {
namespace {

using testing::ElementsAre;

TEST(Segmentation, EmptyMessagesTakeOnePsnAcrossTheWrap) {
    Connection link({}, 0xFFFFFE);
    for (const std::uint32_t length : {0U, 1U, 0U, kMtu + 1}) {
        link.post(send(length));
    }
    EXPECT_THAT(
        link.exchange(),
        ElementsAre("> SEND_ONLY psn=16777214 len=0 ackreq",
                    "> SEND_ONLY psn=16777215 len=1 ackreq", "> SEND_ONLY psn=0 len=0 ackreq",
                    "> SEND_FIRST psn=1 len=256", "> SEND_LAST psn=2 len=1 ackreq",
                    "< ACK psn=16777214", "< ACK psn=16777215", "< ACK psn=0", "< ACK psn=2"));
    EXPECT_EQ(link.completions, std::vector(4, Status::success));
    EXPECT_EQ(link.target.deliveries.at(3).data, pattern(3, kMtu + 1));
    EXPECT_EQ(link.timer, TimerAction::stop);
}

TEST(Segmentation, AReadTakesThePsnsOfItsResponses) {
    Connection link;
    link.post(write(600, 8));
    link.post(read(600, 8));
    link.post(send(1));
    EXPECT_THAT(
        link.exchange(),
        ElementsAre("> WRITE_FIRST psn=0 len=256", "> WRITE_MIDDLE psn=1 len=256",
                    "> WRITE_LAST psn=2 len=88 ackreq", "> READ_REQUEST psn=3 len=600 ackreq",
                    "> SEND_ONLY psn=6 len=1 ackreq", "< ACK psn=2",
                    "< READ_RESPONSE_FIRST psn=3 len=256", "< READ_RESPONSE_MIDDLE psn=4 len=256",
                    "< READ_RESPONSE_LAST psn=5 len=88", "< ACK psn=6"));
    EXPECT_EQ(link.buffers[1], pattern(0, 600));
    EXPECT_EQ(link.responder.state().msn, 3);
}

TEST(Segmentation, EmptyReadsAndWritesNeedNoKey) {
    Connection link;
    link.post({.operation = Operation::write, .rkey = 0xBAD});
    link.post({.operation = Operation::read, .rkey = 0xBAD});
    EXPECT_THAT(link.exchange(),
                ElementsAre("> WRITE_ONLY psn=0 len=0 ackreq", "> READ_REQUEST psn=1 len=0 ackreq",
                            "< ACK psn=0", "< READ_RESPONSE_ONLY psn=1 len=0"));
    EXPECT_THAT(link.completions, ElementsAre(Status::success, Status::success));
}

TEST(Acknowledgements, MessageEndsAndFullWindowsDrawOneAtAnyInterval) {
    Connection link({.ack_interval = 20, .window = 7}, 0, 8192);
    link.post(write(10 * kMtu));
    Ladder ladder = link.exchange();
    std::erase_if(ladder, [](const std::string& line) { return line[0] == '>'; });
    EXPECT_THAT(ladder, ElementsAre("< ACK psn=6", "< ACK psn=9"));

    Connection wide({.ack_interval = 20}, 0, 16384);
    wide.post(write(45 * kMtu));
    ladder = wide.exchange();
    std::erase_if(ladder, [](const std::string& line) { return line[0] == '>'; });
    EXPECT_THAT(ladder, ElementsAre("< ACK psn=19", "< ACK psn=39", "< ACK psn=44"));
}

TEST(Acknowledgements, ThoseThatHaveNotLeftCoalesce) {
    Connection link;
    for (int count = 0; count < 3; ++count) {
        link.post(send(1));
        link.transmit();
        link.deliver_request(link.requests.back());
    }
    link.respond();
    EXPECT_FALSE(link.responder.can_respond());
    EXPECT_EQ(link.responses[0].header.msn, 3);
    link.deliver_response(link.responses[0]);
    EXPECT_EQ(link.completions, std::vector(3, Status::success));
}

TEST(Acknowledgements, NoneOvertakesAReadResponse) {
    Connection link;
    link.post(read(300));
    link.post(send(1));
    link.transmit();
    link.transmit();
    link.deliver_request(link.requests[0]);
    link.deliver_request(link.requests[1]);
    EXPECT_FALSE(link.responder.state().only_acknowledges);
    link.respond();
    link.respond();
    EXPECT_TRUE(link.responder.state().only_acknowledges);
    EXPECT_EQ(link.responses[1].header.opcode, wire::Opcode::read_response_last);
}

}  // namespace
}  // namespace hcasim::transport::test
