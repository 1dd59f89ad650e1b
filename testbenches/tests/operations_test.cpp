// Each kind of work request, through the driver and the whole adapter.

#include <utility>

#include "testbenches/tests/rig.h"

namespace hcasim::bench::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Buffer part(const Buffer& bytes, std::ptrdiff_t offset, std::ptrdiff_t length) {
    return {bytes.begin() + offset, bytes.begin() + offset + length};
}

TEST(Operations, ListsAreGatheredAndScatteredAcrossPackets) {
    Rig rig;
    rig.connect({.max_sge = 4});
    const Buffer data = pattern(1, 9000);
    rig.client.write(50'000, part(data, 0, 1));
    rig.client.write(20'003, part(data, 1, 5000));
    rig.client.write(0, part(data, 5001, 3999));
    rig.server.post_receive(
        0, {rig.server.at(70'001, 4097), rig.server.at(0, 0), rig.server.at(100, 9000)});
    rig.client.post({}, {rig.client.at(50'000, 1),
                         rig.client.at(20'003, 5000),
                         {0, 0, 0xBAD},
                         rig.client.at(0, 3999)});
    rig.client.post(rig.remote(HCA_WR_READ, 70'001),
                    {rig.client.at(90'000, 4095), rig.client.at(80'000, 2)});
    rig.run_for();
    EXPECT_THAT(rig.client.statuses(), ElementsAre(0, 0));
    EXPECT_EQ(rig.server.read(70'001, 4097), part(data, 0, 4097));
    EXPECT_EQ(rig.server.read(100, 4903), part(data, 4097, 4903));
    EXPECT_EQ(rig.client.read(80'000, 2), part(data, 4095, 2));
}

TEST(Operations, InlineDataIsCopiedAsItIsPostedAndNeedsNoKey) {
    Rig rig;
    rig.connect({.max_inline = 600}, {.mtu = 256});
    rig.client.write(0, pattern(1, 600));
    host::SendRequest request = rig.remote(HCA_WR_WRITE);
    request.flags |= HCA_SEND_INLINE;
    rig.client.post(request, {{rig.client.region.address, 600, 0}});
    rig.client.write(0, pattern(2, 600));
    rig.run_for();
    EXPECT_EQ(rig.server.read(0, 600), pattern(1, 600));

    const hca_sge too_long = rig.client.at(0, 700);
    request.list = {&too_long, 1};
    EXPECT_EQ(rig.client.qp->post_send(request), host::PostResult::invalid);
}

TEST(Operations, AWriteWithImmediateTakesAReceiveAndLeavesItsBufferAlone) {
    Rig rig;
    rig.connect();
    rig.client.write(0, pattern(1, 5000));
    rig.server.post_receive(1, {});
    rig.server.post_receive(2, {rig.server.at(100'000, 5000)});
    host::SendRequest request = rig.remote(HCA_WR_WRITE_WITH_IMMEDIATE);
    request.immediate = 0xCAFE;
    request.flags = HCA_SEND_SOLICITED;
    rig.client.post(request, {rig.client.at(0, 5000)});
    rig.client.post(request, {rig.client.at(0, 5000)});
    rig.run_for();

    const std::vector<hca_cqe> received = rig.server.completions();
    ASSERT_EQ(received.size(), 2);
    for (const hca_cqe& cqe : received) {
        EXPECT_EQ(std::tuple(cqe.opcode, cqe.immediate, cqe.length),
                  std::tuple(HCA_CQE_RECEIVE_WRITE, 0xCAFE, 5000));
        EXPECT_EQ(cqe.flags, HCA_CQE_IMMEDIATE | HCA_CQE_SOLICITED);
    }
    EXPECT_EQ(rig.server.read(100'000, 5000), Buffer(5000));
    // Neither was signalled.
    EXPECT_THAT(rig.client.statuses(), IsEmpty());
}

TEST(Operations, AtomicsExecuteOnceWhenTheirResponsesAreLost) {
    Rig rig;
    rig.connect();
    rig.cluster.hca(0).faults().add({.opcode = wire::Opcode::atomic_acknowledge, .count = 2});
    host::Memory& remote = rig.server.driver->memory();
    remote.store<std::uint64_t>(rig.server.region.address, 100);
    std::uint64_t result_offset = 0;
    for (const auto& [opcode, operand, compare] : {std::tuple{HCA_WR_FETCH_ADD, 5U, 0U},
                                                   {HCA_WR_COMPARE_SWAP, 7U, 105U},
                                                   {HCA_WR_COMPARE_SWAP, 9U, 105U}}) {
        host::SendRequest request = rig.remote(opcode);
        request.swap_or_add = operand;
        request.compare = compare;
        rig.client.post(request,
                        {rig.client.at(std::exchange(result_offset, result_offset + 8), 8)});
    }
    rig.run_for();
    using Results = std::array<std::uint64_t, 3>;
    EXPECT_THAT(rig.client.driver->memory().load<Results>(rig.client.region.address),
                ElementsAre(100, 105, 7));
    EXPECT_EQ(remote.load<std::uint64_t>(rig.server.region.address), 7);
    EXPECT_EQ(rig.counters().duplicate_request, 3);
}

TEST(Operations, AFencedWriteSendsWhatTheReadBeforeItFetched) {
    Rig rig;
    rig.connect();
    rig.server.write(0, pattern(1, 64));
    for (const std::uint64_t offset : {1000, 2000}) {
        host::SendRequest copy = rig.remote(HCA_WR_WRITE, offset);
        copy.flags = offset == 2000 ? HCA_SEND_FENCE : 0;
        rig.client.post(rig.remote(HCA_WR_READ), {rig.client.at(offset, 64)});
        rig.client.post(copy, {rig.client.at(offset, 64)});
    }
    rig.run_for();
    EXPECT_EQ(rig.server.read(1000, 64), Buffer(64));
    EXPECT_EQ(rig.server.read(2000, 64), pattern(1, 64));
}

TEST(Operations, ASendWithInvalidateRevokesOnlyAKeyThatAllowsIt) {
    Rig rig;
    rig.connect();
    const host::MemoryRegion window = rig.await(
        rig.server.driver->register_region(rig.server.pd, rig.server.region.address, 64,
                                           host::kAllAccess | HCA_ACCESS_REMOTE_INVALIDATE));
    rig.server.post_receive(0, {});
    rig.client.post({.opcode = HCA_WR_SEND_WITH_INVALIDATE, .immediate = window.key}, {});
    rig.client.post({.opcode = HCA_WR_WRITE, .remote_address = window.address, .rkey = window.key},
                    {rig.client.at(0, 8)});
    rig.run_for();
    EXPECT_THAT(rig.client.statuses(), ElementsAre(HCA_WC_SUCCESS, HCA_WC_REM_ACCESS_ERR));
    EXPECT_EQ(rig.server.completions().at(0).flags, HCA_CQE_INVALIDATED);

    rig.connect();
    rig.server.post_receive(0, {});
    rig.client.post({.opcode = HCA_WR_SEND_WITH_INVALIDATE, .immediate = rig.server.region.key},
                    {});
    rig.run_for();
    EXPECT_THAT(rig.client.statuses(), ElementsAre(HCA_WC_REM_ACCESS_ERR));
}

TEST(Operations, ADatagramNamesItsSenderAndNeedsTheQkey) {
    Rig rig;
    rig.connect({.service = HCA_UD, .number = 9}, {.qkey = 77});
    rig.client.write(0, pattern(1, 100));
    rig.server.post_receive(0, {rig.server.at(0, 140)});
    for (const std::uint32_t qkey : {76, 77, 77}) {
        rig.client.post({.remote_address = 1, .rkey = qkey, .dest_qp = 9}, {rig.client.at(0, 100)});
    }
    rig.run_for();
    EXPECT_THAT(rig.client.statuses(), ElementsAre(0, 0, 0));
    const hca_cqe received = rig.server.completions().at(0);
    EXPECT_EQ(std::tuple(received.length, received.source_qp, received.source_address),
              std::tuple(140, 9, 0));
    EXPECT_EQ(rig.server.read(40, 100), pattern(1, 100));
    EXPECT_EQ(rig.counters().qkey_violations, 1);
    EXPECT_EQ(rig.counters().out_of_buffer, 1);
}

TEST(Operations, LoopbackNeverTouchesTheCable) {
    Rig rig;
    rig.client.qp = rig.create_qp(rig.client, {});
    rig.await(rig.client.driver->connect(rig.client.qp, {.dest_qp = rig.client.qp->number()}));
    rig.client.write(0, pattern(1, 500'000));
    rig.client.post({.opcode = HCA_WR_READ,
                     .remote_address = rig.client.region.address,
                     .rkey = rig.client.region.key},
                    {rig.client.at(1'000'000, 500'000)});
    rig.run_for();
    EXPECT_EQ(rig.client.read(1'000'000, 500'000), pattern(1, 500'000));
    EXPECT_EQ(rig.cluster.counters().fabric.link.port_xmit_packets, 0);
}

TEST(Operations, AMessageMayBe2GibAndNoMore) {
    Rig rig;
    rig.connect();
    for (Side* side : {&rig.client, &rig.server}) {
        side->region = rig.await(
            side->driver->register_region(side->pd, side->region.address, Rig::kRegionBytes,
                                          host::kAllAccess | HCA_ACCESS_TIMING_ONLY));
    }
    rig.client.post(rig.remote(HCA_WR_READ), {rig.client.at(0, 0x80000000)});
    rig.client.post(rig.remote(HCA_WR_WRITE), {rig.client.at(0, 0x80000001)});
    rig.run_for(Time::ms(100));
    EXPECT_THAT(rig.client.statuses(), ElementsAre(HCA_WC_SUCCESS, HCA_WC_LOC_LEN_ERR));
    EXPECT_EQ(rig.counters().rx_data_bytes, 0x80000000);
}

}  // namespace
}  // namespace hcasim::bench::test
