#include "testbenches/tests/rig.h"

namespace hcasim::bench::test {
namespace {

/// Both sides write, read and send at once, and every byte must be right.
void exchange_both_ways(Rig& rig, hca_recovery recovery = HCA_GO_BACK_N) {
    constexpr std::uint32_t kLength = 30'000;
    rig.connect({}, {.policy = {.recovery = recovery}});
    for (const auto& [side, seed] : {std::pair{&rig.client, 1}, std::pair{&rig.server, 2}}) {
        side->write(0, pattern(seed, kLength));
        side->post_receive(0, {side->at(300'000, kLength)});
    }
    for (const Side* side : {&rig.client, &rig.server}) {
        side->post(rig.remote(HCA_WR_WRITE, 100'000), {side->at(0, kLength)});
        side->post(rig.remote(HCA_WR_READ, 0), {side->at(200'000, kLength)});
        side->post({}, {side->at(0, kLength)});
    }
    rig.run_for(Time::seconds(50));
    for (const auto& [side, seed] : {std::pair{&rig.client, 2}, std::pair{&rig.server, 1}}) {
        EXPECT_EQ(side->statuses(), std::vector(4, 0));
        for (const std::uint64_t offset : {100'000, 200'000, 300'000}) {
            EXPECT_EQ(side->read(offset, kLength), pattern(seed, kLength)) << offset;
        }
    }
    EXPECT_EQ(rig.cluster.packets_in_flight(), 0);
}

Config smallest_queues() {
    Config config;
    hca::CoreParameters& core = config.hca.core;
    for (hca::StageCycles* stage :
         {&core.doorbell, &core.scheduler, &core.wqe_fetch, &core.transmit, &core.dma_read,
          &core.port, &core.receive, &core.dma_write, &core.completion}) {
        stage->depth = 1;
    }
    core.burst = core.wqe_prefetch = core.wqe_fetches = core.packet_fetches = 1;
    core.ack_slots = 0;
    core.transmit_buffer = core.receive_buffer = Bytes{4300};
    config.hca.pcie.read_tags = 1;
    return config;
}

TEST(Pipeline, WorksWithEveryQueueAtItsSmallest) {
    Rig rig(smallest_queues());
    exchange_both_ways(rig);
    EXPECT_EQ(rig.counters().tx_retransmitted_packets, 0);
}

TEST(Pipeline, RecoversFromHeavyLossInBothDirections) {
    Config config;
    config.nets = {wire::Network::roce_v2};
    config.hca.link.mtu = 1024;
    config.hca.faults.loss = 0.1;
    Rig rig(config);
    exchange_both_ways(rig);
    EXPECT_GT(rig.counters().packet_seq_err, 0);
    EXPECT_GT(rig.counters().implied_nak_seq_err, 0);
}

TEST(Pipeline, SelectiveRecoverySurvivesEveryFaultWithATinyReorderBuffer) {
    Config config;
    config.hca.link.mtu = 256;
    config.hca.core.reorder_packets = 5;
    config.hca.faults.rules = link::parse_fault_rules(
        "drop p=0.03; duplicate p=0.03; reorder p=0.03; delay p=0.03 by=1us; corrupt p=0.03");
    Rig rig(config);
    exchange_both_ways(rig, HCA_SELECTIVE);
    EXPECT_GT(rig.counters().rx_placed_early, 0);
    EXPECT_GT(rig.counters().rx_held, 0);
    EXPECT_GT(rig.counters().rx_icrc_errors, 0);
}

TEST(Pipeline, ASlowReceiveStagePausesTheSenderAndDropsNothing) {
    Config config;
    config.nets = {wire::Network::roce_v2};
    config.hca.core.dma_write.interval = 1000;
    Rig rig(config);
    rig.connect();
    const Time start = rig.cluster.calendar().now();
    rig.client.post(rig.remote(HCA_WR_WRITE_WITH_IMMEDIATE), {rig.client.at(0, 4096 * 1000)});
    rig.server.post_receive(0, {});
    rig.await(rig.server.cq->next());
    EXPECT_NEAR((rig.cluster.calendar().now() - start).in_us(), 1000, 5);
    EXPECT_GT(rig.cluster.counters().fabric.link.tx_pause, 0);
    EXPECT_EQ(rig.cluster.counters().fabric.link.rx_buffer_discards, 0);
}

TEST(Pipeline, AShortMessageDoesNotWaitForAnotherQpsLongOne) {
    Rig rig;
    rig.connect();
    rig.client.post(rig.remote(HCA_WR_WRITE), {rig.client.at(0, 10'000'000)});
    rig.connect();
    const Time start = rig.cluster.calendar().now();
    rig.client.post(rig.remote(HCA_WR_WRITE), {rig.client.at(0, 8)});
    EXPECT_EQ(rig.await(rig.client.cq->next()).qp, rig.client.qp->number());
    EXPECT_LT(rig.cluster.calendar().now() - start, Time::us(6));
}

}  // namespace
}  // namespace hcasim::bench::test
