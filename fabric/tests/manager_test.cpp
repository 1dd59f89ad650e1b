#include <fmt/format.h>

#include "fabric/tests/bench.h"
#include "models/base/parameters.h"
#include "models/base/tests/files.h"
#include "models/base/tests/refusal.h"

namespace hcasim::fabric {
namespace {

using test::Bench;

Parameters settings(const std::vector<std::pair<std::string, std::string>>& values) {
    Parameters parameters;
    ParameterTable table;
    parameters.declare(table);
    for (const auto& [key, value] : values) {
        table.set(key, value);
    }
    return parameters;
}

/// Without the entries that only fill a block.
std::vector<link::VlWeight> weighted(std::vector<link::VlWeight> table) {
    std::erase(table, link::VlWeight{});
    return table;
}

void expect_same_tables(const Bench& first, const Bench& second) {
    for (const CableEnd end : first.fabric->network().all_ports()) {
        const link::Port& one = *first.fabric->network().port_at(end);
        const link::Port& other = *second.fabric->network().port_at(end);
        EXPECT_EQ(one.state(), other.state());
        EXPECT_EQ(one.tables(), other.tables());
        ASSERT_EQ(one.arbiter() == nullptr, other.arbiter() == nullptr);
        if (one.arbiter() != nullptr && one.active()) {
            EXPECT_EQ(weighted(one.arbiter()->tables().high),
                      weighted(other.arbiter()->tables().high));
            EXPECT_EQ(weighted(one.arbiter()->tables().low),
                      weighted(other.arbiter()->tables().low));
            EXPECT_EQ(one.arbiter()->tables().high_limit, other.arbiter()->tables().high_limit);
        }
    }
    for (std::uint32_t node = 0; node < first.plan.topology.switch_count(); ++node) {
        EXPECT_EQ(first.switch_at(node).forwarding().ports,
                  second.switch_at(node).forwarding().ports);
        EXPECT_EQ(first.switch_at(node).forwarding().groups,
                  second.switch_at(node).forwarding().groups);
        EXPECT_EQ(first.switch_at(node).sl_to_vl(), second.switch_at(node).sl_to_vl());
    }
}

TEST(SubnetManager, ItsPacketsLeaveWhatAnOrdinaryRunSkipsTo) {
    const ScratchFolder folder;
    std::string partitions;
    std::string weights = "0:9";
    for (int number = 1; number <= 40; ++number) {
        partitions += fmt::format("p={}: ALL, SELF=full;\n", number);
        weights += fmt::format(",{}:{}", number % 8, number);
    }
    Parameters parameters = settings({{"fabric.topology", "torus:4x5,4"},
                                      {"fabric.routing", "adaptive"},
                                      {"fabric.partitions", folder.write("partitions", partitions)},
                                      {"sm.host", "33"},
                                      {"qos.vlarb_low", weights},
                                      {"qos_swe.vlarb_high", "2:7"},
                                      {"qos_swe.high_limit", "6"},
                                      {"qos_ca.sl2vl", "0,1,2,15,7"}});
    const Bench skipped(parameters);
    parameters.sm.bring_up = true;
    Bench managed(parameters);
    EXPECT_EQ(managed.pairs_delivered(), 0);
    managed.calendar.run_until();
    expect_same_tables(skipped, managed);
    EXPECT_EQ(managed.pairs_delivered(), 80 * 79);
    EXPECT_EQ(managed.pool.in_use(), 0);
}

TEST(SubnetManager, OneRequestAtATimeTakesTheSumOfTheirRoundTrips) {
    Bench pair(settings({{"fabric.topology", "pair"},
                         {"sm.bring_up", "on"},
                         {"sm.max_wire_smps", "1"},
                         {"sm.route_time", "0ns"}}));
    pair.calendar.run_until();
    const Sweep sweep = pair.fabric->bring_up().value_or(Sweep{});
    // For each adapter: NodeInfo, PortInfo, SL-to-VL, the LID, Armed and Active.
    EXPECT_EQ(sweep.smps, 12);
    // 2 us to send and 20 us to answer. Half of them cross the cable twice, as 290 bytes.
    EXPECT_EQ(sweep.finished, Time::us(22) * 12 + (Time::us(1) + Time::ps(23'200)) * 12);
}

TEST(SubnetManager, ATrapStartsASweepThatRoutesRoundAFailureAndBack) {
    Bench tree(settings(
        {{"fabric.topology", "fat-tree:4"}, {"fabric.events", "down spine5 at=0us until=1s"}}));
    const Bench untouched(tree.plan.parameters);
    tree.fabric->start();
    EXPECT_LT(tree.pairs_delivered(), 240);
    tree.calendar.run_until(Time::ms(500));
    EXPECT_EQ(tree.pairs_delivered(), 240);
    tree.calendar.run_until();
    expect_same_tables(untouched, tree);

    ASSERT_EQ(tree.fabric->incidents().size(), 2);
    for (const Incident& incident : tree.fabric->incidents()) {
        const Sweep sweep = incident.sweep.value_or(Sweep{});
        // The detection delay, and the trap's way over a few cables.
        EXPECT_GT(sweep.started - incident.at, Time::us(101));
        EXPECT_LT(sweep.started - incident.at, Time::us(106));
        EXPECT_GT(sweep.finished - sweep.started,
                  Time::us(20) * static_cast<std::int64_t>(sweep.smps) / 4);
    }
}

TEST(SubnetManager, RecoversFromAnyFailuresAtAnyTimeOfItsSweeps) {
    Random random(1);
    for (int round = 0; round < 150; ++round) {
        constexpr std::array kSpecs{"fat-tree:4", "torus:4x4", "dragonfly:4,2,2"};
        Parameters parameters =
            settings({{"fabric.topology", kSpecs.at(round % 3)}, {"sm.timeout", "3ms"}});
        const Topology topology = Plan(parameters, {}).topology;
        parameters.sm.host = random.below(16);
        std::string rules;
        for (int count = 0; count < 4; ++count) {
            CableEnd end =
                topology.cables[random.below(static_cast<std::uint32_t>(topology.cables.size()))]
                    .second;
            end.port = random.chance(0.3) ? kNone : end.port;
            const std::uint32_t at = random.below(6000);
            rules += fmt::format("down {} at={}us until={}us;", topology.name_of(end), at,
                                 at + 1 + random.below(random.chance(0.3) ? 50 : 6000));
        }
        parameters.events = parse_event_rules(rules);
        Bench bench(parameters);
        const Bench untouched(parameters);
        bench.fabric->start();
        bench.calendar.run_until();
        ASSERT_EQ(bench.pairs_delivered(), 240)
            << parameters.topology << " " << parameters.sm.host << " " << rules;
        expect_same_tables(untouched, bench);
        ASSERT_FALSE(HasFailure())
            << parameters.topology << " " << parameters.sm.host << " " << rules;
        ASSERT_EQ(bench.pool.in_use(), 0);
    }
}

TEST(SubnetManager, ASubnetWithMoreNodesThanLidsIsRefused) {
    // 48,778 hosts and 4,205 switches.
    EXPECT_THAT(refusal_of([] { Plan({"fat-tree:58"}, {}); }),
                testing::HasSubstr("only 49151 unicast LIDs"));
    EXPECT_EQ(refusal_of([] { Plan({"fat-tree:58"}, {{wire::Network::roce_v2}}); }), "(accepted)");
    EXPECT_EQ(refusal_of([] { Plan({"star:49150"}, {}); }), "(accepted)");
    EXPECT_NE(refusal_of([] { Plan({"star:49151"}, {}); }), "(accepted)");
}

}  // namespace
}  // namespace hcasim::fabric
