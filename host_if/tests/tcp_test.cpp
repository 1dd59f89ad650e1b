#include <gmock/gmock.h>

#include <cmath>

#include "host_if/tcp/connection.h"
#include "models/base/random.h"

namespace hcasim::host::tcp {
namespace {

constexpr std::uint32_t kMss = 1000;

/// Gives where each segment that may go begins, in thousands.
std::vector<std::uint64_t> drain(Sender& sender, Time now = {}) {
    std::vector<std::uint64_t> sent;
    while (const std::optional<std::uint64_t> begin = sender.next()) {
        sender.on_sent({*begin, *begin + kMss}, now);
        sent.push_back(*begin / kMss);
    }
    return sent;
}

void acknowledge(Sender& sender, const Header& header) {
    sender.on_acknowledgement(header, Time::us(10), {});
}

TEST(Tcp, SlowStartDoublesUntilTheReceiveWindow) {
    const Parameters parameters{.window = Bytes{50 * kMss}};
    Sender sender(parameters, kMss);
    sender.append(1'000'000);
    for (const std::size_t segments : {10, 20, 40, 50, 50}) {
        EXPECT_EQ(drain(sender).size(), segments);
        acknowledge(sender, {.acknowledged = sender.unsent()});
    }
}

TEST(Tcp, ALossHalvesTheWindowOnceAndOnlyTheHolesAreResent) {
    const Parameters parameters;
    Sender sender(parameters, kMss);
    sender.append(1'000'000);
    drain(sender);
    acknowledge(sender, {.sack = Block{1000, 2000}});
    acknowledge(sender, {.sack = Block{3000, 10'000}});
    EXPECT_EQ(sender.window(), 5000);
    EXPECT_THAT(drain(sender), testing::ElementsAre(0, 2, 10, 11, 12));
    // Congestion avoidance: a segment for each window.
    acknowledge(sender, {.acknowledged = 10'000});
    drain(sender);
    acknowledge(sender, {.acknowledged = 15'000});
    EXPECT_EQ(sender.window(), 6000);
}

TEST(Tcp, ATimeoutStartsAgainFromOneSegmentAndBacksOff) {
    const Parameters parameters;
    Sender sender(parameters, kMss);
    sender.append(1'000'000);
    drain(sender);
    EXPECT_EQ(sender.deadline(), Time::ms(5));
    sender.on_timeout(Time::ms(5));
    EXPECT_THAT(drain(sender, Time::ms(5)), testing::ElementsAre(0));
    EXPECT_EQ(sender.deadline(), Time::ms(15));
}

TEST(Tcp, DctcpCutsByHalfTheShareThatIsMarked) {
    const Parameters parameters{.window = Bytes{10 * kMss}};
    Sender sender(parameters, kMss);
    sender.append(1'000'000);
    for (const bool marked : {false, false, true}) {
        drain(sender);
        acknowledge(sender, {.acknowledged = sender.unsent(), .echoes_congestion = marked});
    }
    const double alpha = std::pow(15.0 / 16, 3) + 1.0 / 16;
    EXPECT_DOUBLE_EQ(sender.window(), 10'000 * (1 - alpha / 2));
}

TEST(Tcp, AHeaderKeepsItsPlacesAcrossTheWrap) {
    constexpr std::uint64_t kWrap = 1ULL << 32;
    const Header header{
        0x8001, kWrap + 5, 3 * kWrap - 1, true, 7, 8, Block{3 * kWrap + 9, 3 * kWrap + 99}};
    EXPECT_EQ(encode(header).size(), 44);
    EXPECT_EQ(decode(encode(header), kWrap - 1000, 3 * kWrap + 1), header);
}

struct Inbox final : Listener {
    std::uint64_t place(Socket /*socket*/, const Preamble& preamble) override {
        return memory.allocate(preamble.length);
    }

    void on_message(Socket /*socket*/, const Preamble& preamble, std::uint64_t address) override {
        memory.read(address, messages.emplace_back(preamble.length));
    }

    void on_acknowledged(Socket /*socket*/, std::uint64_t id) override {
        acknowledged.push_back(id);
    }

    Memory memory;
    std::vector<std::vector<std::byte>> messages;
    std::vector<std::uint64_t> acknowledged;
};

std::vector<std::byte> bytes_of(const Connection::Segment& segment) {
    const std::size_t lead = segment.preamble == nullptr ? 0 : sizeof(Preamble);
    std::vector<std::byte> bytes(lead + segment.length);
    std::ranges::copy(std::as_bytes(std::span(segment.preamble, lead == 0 ? 0 : 1)), bytes.begin());
    fill_pattern(1, segment.address, std::span(bytes).subspan(lead));
    return bytes;
}

TEST(Tcp, MessagesArriveWholeAndInOrderOverAChannelThatLosesAndReorders) {
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
        Random random(seed);
        const Parameters parameters;
        Inbox inbox;
        Counters counters;
        const Connection::Context context{parameters, kMss, inbox.memory, true, inbox, counters};
        Connection from(context, {});
        Connection to(context, {});
        std::vector<std::vector<std::byte>> sent;
        for (std::uint64_t id = 0; id < 20; ++id) {
            const std::uint32_t length = random.below(random.chance(0.5) ? 3 : 20'000);
            from.send({{length}, id << 20, id});
            fill_pattern(1, id << 20, sent.emplace_back(length));
        }
        const double loss = 0.3 * random.uniform();
        std::vector<Connection::Segment> channel;
        for (int step = 0; step < 100'000 && inbox.acknowledged.size() < sent.size(); ++step) {
            while (const std::optional<Connection::Segment> segment = from.take_segment({})) {
                channel.push_back(*segment);
            }
            if (channel.empty()) {
                from.sender().on_timeout({});
                continue;
            }
            const auto next =
                channel.begin() + random.below(std::min<std::uint32_t>(channel.size() & 0xFFFF, 4));
            // A message that has been acknowledged is gone, and its preamble with it.
            if (!random.chance(loss) && next->block.end > from.sender().acknowledged()) {
                const std::optional<Block> sack = to.receive(next->block, bytes_of(*next));
                to.deliver();
                if (!random.chance(loss)) {
                    acknowledge(from.sender(), {.acknowledged = to.received(), .sack = sack});
                    from.retire();
                }
            }
            channel.erase(next);
        }
        ASSERT_EQ(inbox.messages, sent) << seed;
        ASSERT_EQ(inbox.acknowledged.size(), sent.size()) << seed;
        ASSERT_TRUE(std::ranges::is_sorted(inbox.acknowledged));
    }
}

}  // namespace
}  // namespace hcasim::host::tcp
