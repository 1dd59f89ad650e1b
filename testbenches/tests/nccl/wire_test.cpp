// What NCCL's proxies put on the wire.

#include "models/wire/capture_reader.h"
#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using Tally = std::map<std::string, int>;

struct Captured {
    Json run;
    /// The messages that pass host 0's port, both ways, by their last opcode and their length.
    Tally messages;
    /// The QPs that they are addressed to.
    std::set<std::uint32_t> qps;
};

Captured capture(const std::string& options) {
    const ScratchFolder folder;
    Captured captured{json_of("collective " + options +
                              " --ranks 2 --set server.gpus=1 --channels 1 --check --pcap " +
                              folder.path("run.pcap"))};
    wire::CaptureReader reader(folder.path("run.pcap"));
    while (const std::optional<wire::CapturedPacket> packet = reader.next()) {
        const wire::TransportHeader header = packet->decode().frame.header;
        const wire::OpcodeInfo& info = wire::info(header.opcode);
        if (info.has(wire::kLast) && !info.is_response()) {
            ++captured.messages[std::string(info.name)];
            captured.qps.insert(header.dest_qp);
        }
        if (info.has(wire::kReth) && info.has(wire::kFirst)) {
            ++captured.messages[std::to_string(header.dma_length) + " B"];
        }
    }
    return captured;
}

/// Each rank sends 4 MiB, as four slices.
const std::string kRing = "allgather --size 8MiB --nccl NCCL_ALGO=Ring ";

TEST(NcclWire, EachSliceIsAClearToSendAndAWriteWithImmediate) {
    EXPECT_EQ(capture(kRing + "--server h100 --net roce --nccl NCCL_PROTO=Simple").messages,
              (Tally{{"WRITE_ONLY", 8}, {"64 B", 8}, {"WRITE_LAST_IMM", 8}, {"1048576 B", 8}}));
}

TEST(NcclWire, WithAdaptiveRoutingTheImmediateFollowsTheData) {
    Tally messages =
        capture(kRing + "--server h100 --routing static --nccl NCCL_PROTO=Simple").messages;
    EXPECT_EQ(messages["WRITE_LAST"], 8);
    EXPECT_EQ(messages["WRITE_ONLY_IMM"], 8);
    EXPECT_EQ(messages["0 B"], 8);
}

TEST(NcclWire, FlagsTakeHalfOfLlAndASixteenthOfLl128) {
    EXPECT_EQ(capture(kRing + "--server h100 --net roce --nccl NCCL_PROTO=LL").messages["65536 B"],
              2 * 128);
    // 4 MiB is seven chunks of 576,000 B, and a short one.
    EXPECT_EQ(
        capture(kRing + "--server h100 --net roce --nccl NCCL_PROTO=LL128").messages["614400 B"],
        2 * 7);
}

TEST(NcclWire, SlicesTakeTheirQpsInTurnOrAreSplit) {
    const std::string line = kRing + "--server h100 --net roce --nccl NCCL_PROTO=Simple ";
    Captured in_turn = capture(line + "--nccl NCCL_IB_QPS_PER_CONNECTION=4");
    EXPECT_EQ(in_turn.messages["1048576 B"], 8);
    EXPECT_GE(in_turn.qps.size(), 5);
    EXPECT_EQ(capture(line + "--qps 4").messages["262144 B"], 32);
}

TEST(NcclWire, OnlyAnA100FlushesAndItsReadStaysInTheAdapter) {
    const auto protocol_packets = [](const std::string& options) {
        Captured captured = capture(kRing + "--net roce --nccl NCCL_PROTO=Simple " + options);
        EXPECT_EQ(captured.messages["READ_REQUEST"], 0);
        return captured.run["packets"]["protocol"].get<int>();
    };
    EXPECT_EQ(protocol_packets("--server h100"), 8);
    EXPECT_EQ(protocol_packets("--server a100"), 8 + 8);
    EXPECT_EQ(protocol_packets("--server a100 --nccl NCCL_GDR_FLUSH_DISABLE=1"), 8);
}

TEST(NcclWire, SharpSendsTheBufferOnceAndGetsItsSumOnce) {
    const Json run = json_of(
        "collective allreduce --ranks 8 --size 1MiB --server h100 --set server.gpus=1 --topology "
        "leaf-spine:2,2,4 --nccl NCCL_COLLNET_ENABLE=1 --nccl NCCL_ALGO=CollnetChain");
    constexpr int kPackets = 256;
    EXPECT_EQ(run["packets"]["data"], 8 * kPackets);
    // The nodes take eight hosts' packets and their ACKs, and two leaves' sums each way.
    EXPECT_EQ(run["counters"]["aggregation_node_packets"],
              (8 + 2 * 2) * kPackets + run["packets"]["acknowledgements"].get<int>());
}

}  // namespace
}  // namespace hcasim::test
