#include "models/base/tests/files.h"
#include "models/wire/capture_reader.h"
#include "rtl_bridge/blocks/icrc_block.h"
#include "rtl_bridge/tests/bench.h"

namespace hcasim::rtl::test {
namespace {

using wire::Network;

struct IcrcPair {
    explicit IcrcPair(Mode mode, double back_pressure = 0.3) : bench(mode, back_pressure) {
        bench.elaborate();
    }

    Bench bench;
    IcrcBlock sender{bench.site(Stage::icrc, "_out"), IcrcBlock::Role::sender, {}, Rate::gbps(400)};
    IcrcBlock receiver{
        bench.site(Stage::icrc, "_in"), IcrcBlock::Role::receiver, {}, Rate::gbps(400)};
};

/// From the first header that the ICRC covers, through the ICRC.
wire::OctetSpan covered(const wire::Frame& frame, wire::OctetSpan bytes) {
    const bool is_ethernet = frame.network != Network::infiniband;
    const std::size_t lead = is_ethernet ? 14 + 4 * frame.ethernet.tags.size() : 0;
    return bytes.subspan(lead, bytes.size() - lead - frame.trailer.size() - (is_ethernet ? 0 : 2));
}

wire::Frame random_frame(Random& random, std::uint32_t payload) {
    const auto byte = [&random] {
        return static_cast<std::uint8_t>(random.next());
    };
    wire::Frame frame{.network = static_cast<Network>(random.below(3))};
    frame.lrh = {.vl = static_cast<std::uint8_t>(byte() % 16), .dlid = byte(), .slid = byte()};
    if (frame.network == Network::roce_v1 || random.chance(0.4)) {
        frame.grh = {byte(), random.below(1 << 20), byte()};
    }
    frame.ipv4 = {.tos = byte(), .ttl = byte(), .options = wire::Octets(4 * random.below(11), 1)};
    frame.udp = {byte(), byte()};
    frame.unused.congestion = byte();
    frame.header.payload_length = payload;
    // Without its padding, so that packets end at every byte of a beat.
    frame.payload.resize(payload);
    std::generate(frame.payload.begin(), frame.payload.end(), byte);
    return frame;
}

TEST(RtlIcrc, AgreesWithRealAdaptersOnEachCapturedPacket) {
    HCASIM_NEEDS_DATA();
    IcrcPair blocks(Mode::in_place);
    std::map<Network, int> intact;
    for (const auto& entry : std::filesystem::directory_iterator(data_file("captures"))) {
        if (!wire::CaptureReader::format_of(entry.path())) {
            continue;
        }
        wire::CaptureReader reader(entry.path());
        while (const auto packet = reader.next()) {
            const wire::Decoded decoded = packet->decode();
            if (decoded.kind == wire::Decoded::Kind::rdma) {
                const Network network = decoded.frame.network;
                const wire::OctetSpan bytes = covered(decoded.frame, packet->bytes);
                ASSERT_EQ(blocks.sender.agrees(network, bytes, true), decoded.icrc_ok) << entry;
                ASSERT_EQ(blocks.receiver.agrees(network, bytes, true), decoded.icrc_ok) << entry;
                intact[network] += decoded.icrc_ok ? 1 : 0;
            }
        }
    }
    EXPECT_GT(intact[Network::infiniband], 0);
    EXPECT_GT(intact[Network::roce_v1], 0);
    EXPECT_GT(intact[Network::roce_v2], 100);
}

TEST(RtlIcrc, TakesPacketsOfAnyLengthBackToBack) {
    IcrcPair blocks(Mode::lockstep);
    Random random(1);
    constexpr std::uint32_t kPackets = 3000;
    for (std::uint32_t count = 0; count < kPackets; ++count) {
        const wire::Frame frame =
            random_frame(random, count % 50 == 0 ? 4096 + count : count % 200);
        wire::Octets bytes = wire::encode(frame);
        const wire::OctetSpan span = covered(frame, bytes);
        blocks.sender.agrees(frame.network, span, true);
        const bool intact = random.chance(0.5);
        // In the PSN or later, which is never masked.
        const std::size_t from_end = 1 + random.below(frame.header.payload_length + 7);
        bytes[span.data() - bytes.data() + span.size() - from_end] ^= intact ? 0 : 0x10;
        blocks.receiver.agrees(frame.network, span, intact);
    }
    EXPECT_EQ(Bench::finish(blocks.sender.channel()).compared, kPackets);
    EXPECT_EQ(Bench::finish(blocks.receiver.channel()).compared, kPackets);
}

TEST(RtlIcrc, TakesABeatOf512BitsEachCycle) {
    IcrcPair blocks(Mode::lockstep, 0);
    // 8 + 12 + 4076 bytes are 64 beats.
    const wire::Frame frame{.payload = wire::Octets(4076)};
    const wire::Octets bytes = wire::encode(frame);
    for (int count = 0; count < 10; ++count) {
        blocks.sender.agrees(frame.network, covered(frame, bytes), true);
    }
    EXPECT_EQ(Bench::finish(blocks.sender.channel()).cycles, 10 * 64 + 2);
}

}  // namespace
}  // namespace hcasim::rtl::test
