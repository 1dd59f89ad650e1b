#include "fabric/check.h"

#include <fmt/format.h>

#include "fabric/routing/analysis.h"
#include "models/link/credits.h"

namespace hcasim::fabric {
namespace {

class Checker {
public:
    Checker(const Plan& plan, const Usage& usage) : m_plan(plan), m_usage(usage) {}

    std::vector<Finding> run(bool thorough) {
        if (thorough || m_plan.needs_tables()) {
            check_engine(m_plan.routes());
        }
        if (thorough || (m_plan.needs_tables() && !is_safe(m_plan.routes()))) {
            check_routes(m_plan.routes(), m_plan.up, "");
        }
        if (thorough) {
            check_routes_after_failures();
        }
        if (m_plan.is_ethernet()) {
            check_for_infiniband_settings();
        } else {
            check_service_levels();
            check_partition();
            check_credits();
        }
        return std::move(m_findings);
    }

private:
    void add(bool is_error, std::string kind, std::string message) {
        m_findings.push_back({is_error, std::move(kind), std::move(message)});
    }

    static bool is_safe(const Routes& routes) {
        return routes.layered || routes.engine == Engine::ftree || routes.engine == Engine::updn;
    }

    void check_engine(const Routes& routes) {
        const Engine wanted = m_plan.parameters.engine;
        if (wanted != Engine::automatic && wanted != routes.engine &&
            routes.engine != Engine::file) {
            add(false, "engine_declined",
                fmt::format("{} cannot route this topology, so {} does", name_of(wanted),
                            name_of(routes.engine)));
        }
    }

    void check_routes(const Routes& routes, const std::vector<bool>& up, const std::string& when) {
        const Topology& topology = m_plan.topology;
        const Graph graph(topology, up);
        const PathSummary paths = summarise_paths(graph, routes);
        if (paths.undelivered_pairs > 0) {
            const std::string example = paths.example
                                            ? fmt::format(", such as from {} to {}",
                                                          topology.host_name(paths.example->first),
                                                          topology.host_name(paths.example->second))
                                            : "";
            add(when.empty(), "no_route",
                fmt::format("{}{} ordered pairs of hosts have no route{}", when,
                            with_commas(paths.undelivered_pairs), example));
        }
        if (m_plan.is_ethernet() && !m_plan.link.pfc) {
            return;
        }
        std::vector<std::string> loop;
        for (const Channel channel : find_credit_loop(graph, routes)) {
            loop.push_back(topology.name_of(channel.port) + (channel.upper ? " (upper VLs)" : ""));
        }
        if (!loop.empty()) {
            add(true, "credit_loop",
                fmt::format("{}the routes of {} have a {}, which can deadlock: {} -> {}. "
                            "--engine updn has none",
                            when,
                            routes.engine == Engine::file ? "the tables" : name_of(routes.engine),
                            m_plan.is_ethernet() ? "cyclic buffer dependency" : "credit loop",
                            fmt::join(loop, " -> "), loop.front()));
        }
    }

    void check_routes_after_failures() {
        Damage damage(m_plan.topology);
        std::set<std::vector<bool>> seen{m_plan.up};
        for (const Change& change : m_plan.changes) {
            damage.apply(change);
            const std::vector<bool> up = damage.cables_up();
            if (change.time() && seen.insert(up).second) {
                check_routes(m_plan.reroute(up), up, fmt::format("after '{}', ", change.text()));
            }
        }
    }

    void check_for_infiniband_settings() {
        if (m_plan.parameters.qos.is_set() || !m_plan.parameters.partitions.empty()) {
            add(false, "not_on_ethernet",
                "SL-to-VL, arbitration and partition tables do not apply on Ethernet");
        }
    }

    void check_service_levels() {
        const QosParameters& qos = m_plan.parameters.qos;
        const std::uint32_t lanes = m_plan.link.lanes;
        for (const bool on_switch : {false, true}) {
            if (on_switch && m_plan.topology.switches.empty()) {
                return;
            }
            const std::optional<link::VlTables> tables = qos.arbitration(on_switch, lanes);
            const bool layered = on_switch && m_plan.needs_tables() && m_plan.routes().layered;
            for (const std::uint32_t level : m_usage.service_levels) {
                const std::uint32_t lane = qos.sl_to_vl(on_switch, lanes).at(level);
                std::set<std::uint32_t> used{lane};
                if (layered && lane != link::kManagementLane) {
                    used.insert({lane % (lanes / 2), lane % (lanes / 2) + lanes / 2});
                }
                check_lanes(level, used, tables, on_switch ? "switches" : "adapters");
            }
        }
    }

    void check_lanes(std::uint32_t level, const std::set<std::uint32_t>& used,
                     const std::optional<link::VlTables>& tables, std::string_view who) {
        for (const std::uint32_t lane : used) {
            if (lane == link::kManagementLane) {
                add(true, "dropped_sl",
                    fmt::format("the {} map SL {} to VL15, and so drop its packets", who, level));
            } else if (tables && (tables->served() & link::lane_bit(lane)) == 0) {
                add(true, "starved_vl",
                    fmt::format(
                        "SL {} uses VL{}, which has no weight in the {}' tables and never sends",
                        level, lane, who));
            }
        }
    }

    void check_partition() {
        std::vector<std::uint32_t> outsiders;
        std::vector<std::uint32_t> limited;
        for (std::uint32_t host = 0; host < m_usage.hosts; ++host) {
            const std::uint16_t pkey = m_plan.tables_of_host(host).grant(m_usage.pkey);
            if (pkey < link::PortTables::kFullMember) {
                (pkey == 0 ? outsiders : limited).push_back(host);
            }
        }
        const Topology& topology = m_plan.topology;
        if (!outsiders.empty()) {
            add(true, "not_a_member",
                fmt::format("{} hosts, such as {}, are not in partition {:#06x}", outsiders.size(),
                            topology.host_name(outsiders[0]), m_usage.pkey & 0x7FFF));
        }
        if (limited.size() > 1) {
            add(false, "limited_members",
                fmt::format(
                    "{} hosts, such as {} and {}, are limited members of partition {:#06x}, "
                    "and cannot talk to each other",
                    limited.size(), topology.host_name(limited[0]), topology.host_name(limited[1]),
                    m_usage.pkey & 0x7FFF));
        }
    }

    void check_credits() {
        const Topology& topology = m_plan.topology;
        std::uint32_t count = 0;
        std::string worst;
        double least_share = 1;
        for (std::uint32_t index = 0; index < topology.cables.size(); ++index) {
            const Cable& cable = topology.cables[index];
            const CablePlan plan = m_plan.cable_plan(index, m_plan.initial_changes);
            std::uint64_t credits = link::kMostCredits * link::kBlockBytes;
            for (const CableEnd end : {cable.first, cable.second}) {
                credits = std::min(credits, (end.is_host() ? m_usage.receive_buffer
                                                           : m_plan.parameters.switch_buffer)
                                                .count());
            }
            const std::uint64_t in_flight = plan.rate.bytes_in(plan.latency * 2);
            if (!cable.is_used() || in_flight <= credits) {
                continue;
            }
            ++count;
            const double share = static_cast<double>(credits) / static_cast<double>(in_flight);
            if (share < least_share) {
                least_share = share;
                worst = fmt::format("from {} to {}", topology.name_of(cable.first),
                                    topology.name_of(cable.second));
            }
        }
        if (count > 0) {
            add(false, "credit_limited",
                fmt::format("{} cables are too long for one VL's credits: {}, it gets at most "
                            "{:.0f}% of the rate",
                            count, worst, 100 * least_share));
        }
    }

    const Plan& m_plan;
    const Usage& m_usage;
    std::vector<Finding> m_findings;
};

}  // namespace

std::vector<Finding> check(const Plan& plan, const Usage& usage, bool thorough) {
    return Checker(plan, usage).run(thorough);
}

}  // namespace hcasim::fabric
