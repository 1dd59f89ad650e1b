#include <gmock/gmock.h>

#include "models/transport/tests/connection.h"

namespace hcasim::transport::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

bool always(const std::string& /*line*/) {
    return true;
}

TEST(GoBackN, AGapDrawsOneNakAndAllAfterItIsResent) {
    Connection link;
    link.post(write(4 * kMtu));
    EXPECT_THAT(link.exchange_losing({"WRITE_MIDDLE psn=1"}),
                ElementsAre("> WRITE_FIRST psn=0 len=256", "x WRITE_MIDDLE psn=1 len=256",
                            "> WRITE_MIDDLE psn=2 len=256", "> WRITE_LAST psn=3 len=256 ackreq",
                            "< NAK_SEQUENCE psn=1", "> WRITE_MIDDLE psn=1 len=256",
                            "> WRITE_MIDDLE psn=2 len=256", "> WRITE_LAST psn=3 len=256 ackreq",
                            "< ACK psn=3"));
    link.target.memory.resize(std::size_t{4} * kMtu);
    EXPECT_EQ(link.target.memory, link.buffers[0]);
}

TEST(GoBackN, EachNewGapDrawsItsOwnNak) {
    Connection link;
    for (int round = 0; round < 2; ++round) {
        link.post(send(2 * kMtu));
        link.exchange_losing({"SEND_FIRST"});
    }
    EXPECT_THAT(link.completions, ElementsAre(Status::success, Status::success));
}

TEST(Timeout, ResendsALostLastPacket) {
    Connection link;
    link.post(send(300));
    link.exchange_losing({"SEND_LAST"});
    EXPECT_THAT(link.completions, IsEmpty());
    EXPECT_EQ(link.expire_timer().finding, Finding::ack_timeout);
    link.exchange();
    EXPECT_THAT(link.completions, ElementsAre(Status::success));
    EXPECT_THAT(link.target.deliveries,
                ElementsAre(Delivery{Status::success, 300, 0, pattern(0, 300)}));
}

TEST(Timeout, AfterALostAckTheDuplicateIsAcknowledgedButNotDelivered) {
    Connection link;
    link.post(send(5));
    link.exchange_losing({"ACK"});
    link.expire_timer();
    EXPECT_THAT(link.exchange(), ElementsAre("> SEND_ONLY psn=0 len=5 ackreq", "< ACK psn=0"));
    EXPECT_EQ(link.target.deliveries.size(), 1);
    EXPECT_THAT(link.completions, ElementsAre(Status::success));
}

TEST(Timeout, ADeadLinkExceedsTheRetryCountAndFlushesTheRest) {
    Connection link({.retry_count = 3});
    link.post(send(1));
    link.post(send(1));
    int attempts = 0;
    while (link.completions.empty()) {
        attempts += static_cast<int>(link.exchange(always).size()) / 2;
        link.expire_timer();
    }
    EXPECT_EQ(attempts, 1 + 3);
    EXPECT_THAT(link.completions, ElementsAre(Status::retry_exceeded, Status::flushed));
    EXPECT_EQ(link.requester.on_timeout(link.queue()).finding, Finding::stale);
}

TEST(Timeout, ProgressRestoresTheRetries) {
    Connection link({.retry_count = 1});
    for (int message = 0; message < 3; ++message) {
        link.post(send(1));
        link.exchange(always);
        link.expire_timer();
        link.exchange();
    }
    EXPECT_EQ(link.completions, std::vector(3, Status::success));
}

TEST(Timeout, IsFourMicrosecondsTimesAPowerOfTwo) {
    EXPECT_EQ(ack_timeout(1), Time::ns(8192));
    EXPECT_EQ(ack_timeout(14), Time::ns(67'108'864));
    EXPECT_EQ(ack_timeout(0), Time::never());
}

TEST(ReadRecovery, AGapInTheResponsesResumesMidMessage) {
    Connection link;
    link.post(read(1000, 16));
    EXPECT_THAT(
        link.exchange_losing({"READ_RESPONSE_MIDDLE psn=1"}),
        ElementsAre("> READ_REQUEST psn=0 len=1000 ackreq", "< READ_RESPONSE_FIRST psn=0 len=256",
                    "x READ_RESPONSE_MIDDLE psn=1 len=256", "< READ_RESPONSE_MIDDLE psn=2 len=256",
                    "< READ_RESPONSE_LAST psn=3 len=232", "> READ_REQUEST psn=1 len=744 ackreq",
                    "< READ_RESPONSE_FIRST psn=1 len=256", "< READ_RESPONSE_MIDDLE psn=2 len=256",
                    "< READ_RESPONSE_LAST psn=3 len=232"));
    EXPECT_EQ(link.buffers[0], Buffer(&link.target.memory[16], &link.target.memory[1016]));
}

TEST(ReadRecovery, ALaterAckIsAnImpliedNak) {
    Connection link;
    link.post(read(8));
    link.post(send(1));
    EXPECT_THAT(link.exchange_losing({"READ_RESPONSE"}),
                ElementsAre("> READ_REQUEST psn=0 len=8 ackreq", "> SEND_ONLY psn=1 len=1 ackreq",
                            "x READ_RESPONSE_ONLY psn=0 len=8", "< ACK psn=1",
                            "> READ_REQUEST psn=0 len=8 ackreq", "> SEND_ONLY psn=1 len=1 ackreq",
                            "< READ_RESPONSE_ONLY psn=0 len=8", "< ACK psn=1"));
    EXPECT_EQ(link.target.deliveries.size(), 1);
}

TEST(ReadRecovery, ADuplicateReadIsExecutedAgain) {
    Connection link;
    link.post(read(1));
    link.exchange_losing({"READ_RESPONSE"});
    link.target.memory[0] = 42;
    link.expire_timer();
    link.exchange();
    EXPECT_THAT(link.buffers[0], ElementsAre(42));
}

TEST(ReadRecovery, ADuplicateAtomicGetsTheSavedResult) {
    Connection link;
    const std::uint64_t original = word_at(link.target.memory);
    link.post(fetch_add(5));
    link.exchange_losing({"ATOMIC_ACK"});
    link.expire_timer();
    link.exchange();
    EXPECT_EQ(word_at(link.buffers[0]), original);
    EXPECT_EQ(word_at(link.target.memory), original + 5);
}

TEST(Rnr, TheRequesterWaitsAndResendsFromTheRefusedPacket) {
    Connection link({.min_rnr_timer = 3});
    link.target.receives = 0;
    link.post(with_immediate(write(300), 7));
    link.post(write(1));
    EXPECT_THAT(link.exchange(),
                ElementsAre("> WRITE_FIRST psn=0 len=256", "> WRITE_LAST_IMM psn=1 len=44 ackreq",
                            "> WRITE_ONLY psn=2 len=1 ackreq", "< RNR_NAK psn=1"));
    EXPECT_EQ(link.timer, TimerAction::start_rnr_delay);
    link.target.receives = 1;
    EXPECT_EQ(link.expire_timer().finding, Finding::rnr_delay_over);
    EXPECT_EQ(link.exchange().front(), "> WRITE_LAST_IMM psn=1 len=44 ackreq");
    EXPECT_THAT(link.target.deliveries, ElementsAre(Delivery{Status::success, 300, 7}));
}

TEST(Rnr, RetriesAreCountedUnlessUnlimited) {
    for (const std::uint8_t retries : std::vector<std::uint8_t>{0, 2, 7}) {
        Connection link({.rnr_retry = retries});
        link.target.receives = 0;
        link.post(send(1));
        int attempts = 1;
        for (link.exchange(); link.completions.empty() && attempts < 50; link.exchange()) {
            link.expire_timer();
            ++attempts;
        }
        EXPECT_EQ(attempts, retries == 7 ? 50 : retries + 1);
        EXPECT_EQ(link.completions, std::vector(retries == 7 ? 0 : 1, Status::rnr_retry_exceeded));
    }
}

TEST(Recovery, ARetryLimitThatIsLoweredBelowWhatWasUsedStillEndsIt) {
    for (const bool not_ready : {false, true}) {
        Connection link({.rnr_retry = 6});
        link.target.receives = 0;
        link.post(send(1));
        const auto retry = [&] {
            link.exchange([not_ready](const std::string& /*line*/) { return !not_ready; });
            if (link.completions.empty()) {
                link.expire_timer();
            }
        };
        retry();
        retry();
        link.requester.configure({.mtu = kMtu, .retry_count = 1, .rnr_retry = 1}, false);
        retry();
        EXPECT_EQ(link.completions,
                  std::vector{not_ready ? Status::rnr_retry_exceeded : Status::retry_exceeded});
    }
}

}  // namespace
}  // namespace hcasim::transport::test
