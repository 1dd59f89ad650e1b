#include <fmt/format.h>

#include <map>

#include "fabric/checks/parts.h"
#include "fabric/plan/buffer_plan.h"

namespace hcasim::fabric {
namespace {

/// Each kind of fault is reported once, at its worst port, with a count of the others.
class EthernetChecker {
public:
    EthernetChecker(const Plan& plan, const Usage& usage) : m_plan(plan), m_usage(usage) {}

    void run(std::vector<Finding>& findings) {
        for (std::uint32_t node = 0; node < m_plan.topology.switch_count(); ++node) {
            m_buffers.push_back(plan_buffer(m_plan, node));
            check_commitment(node);
        }
        for (std::uint32_t index = 0; index < m_plan.topology.cables.size(); ++index) {
            const Cable& cable = m_plan.topology.cables[index];
            if (is_in_use(cable.first) && is_in_use(cable.second)) {
                check_port(index, cable.first, cable.second);
                check_port(index, cable.second, cable.first);
            }
        }
        for (auto& [kind, tally] : m_tallies) {
            if (tally.count > 1) {
                tally.finding.message += fmt::format(" ({} such places)", with_commas(tally.count));
            }
            findings.push_back(tally.finding);
        }
    }

private:
    struct Tally {
        std::uint64_t count = 0;
        double severity = 0;
        Finding finding;
    };

    struct Fault {
        std::string kind;
        CableEnd port;
        /// Such as `dcb.mtu=4200`.
        std::vector<std::string> settings;
        double severity = 1;
        bool is_error = true;
    };

    /// The advice is for the whole fabric, unless the device has settings of its own.
    template <class Describe>
    void add(const Fault& fault, Describe describe) {
        Tally& tally = m_tallies[fault.kind];
        if (tally.count++ != 0 && fault.severity <= tally.severity) {
            return;
        }
        const CableEnd port = fault.port;
        const std::string device = port.is_host()
                                       ? std::to_string(m_plan.topology.adapter_of(port.node))
                                       : m_plan.topology.switches[port.node].name;
        const std::string name = port.port == kNone ? device : m_plan.topology.name_of(port);
        tally.severity = fault.severity;
        tally.finding = {fault.is_error, fault.kind, describe(name), name};
        for (const std::string& setting : fault.settings) {
            const bool is_own = m_plan.has_own_value(port, setting.substr(0, setting.find('=')));
            tally.finding.advice.emplace_back(is_own ? "--on" : "--set");
            tally.finding.advice.push_back(is_own ? fmt::format("{}:{}", device, setting)
                                                  : setting);
        }
    }

    bool is_in_use(CableEnd end) const {
        return end.is_switch() ||
               (end.is_host() && m_plan.topology.adapter_of(end.node) < m_usage.hosts);
    }

    void check_port(std::uint32_t cable, CableEnd port, CableEnd peer) {
        const link::Parameters& own = m_plan.link_of(port);
        bool pauses = false;
        for (const link::Marking marking : m_usage.markings) {
            const bool is_lossless =
                (own.lossless() & link::lane_bit(own.priority_of(marking))) != 0;
            pauses = pauses || is_lossless;
            // A disagreement explains a lossy class, and has the better advice.
            if (agree(marking, port, peer) && !is_lossless && !m_plan.link.framing.is_uet()) {
                report_lossy_class(marking, port);
            }
        }
        check_mtu(port);
        if (pauses) {
            check_headroom(cable, port, peer);
        }
        if (pauses && port.is_switch() && m_plan.congestion.signals().notifications) {
            check_marking(cable, port);
        }
    }

    /// The end that differs from the rest of the fabric is the one to change.
    bool agree(link::Marking marking, CableEnd port, CableEnd peer) {
        const link::Parameters& own = m_plan.link_of(port);
        const std::uint8_t priority = own.priority_of(marking);
        const std::uint8_t peers = m_plan.link_of(peer).priority_of(marking);
        const std::uint8_t usual = m_plan.link.priority_of(marking);
        if (priority != peers && priority != usual) {
            const bool by_dscp = own.dcb.trust == link::Trust::dscp;
            std::string setting = fmt::format("dcb.{}_map={}:{}", by_dscp ? "dscp" : "pcp",
                                              by_dscp ? marking.dscp : marking.pcp, usual);
            if (own.dcb.trust != m_plan.link.dcb.trust) {
                setting = by_dscp ? "dcb.trust=pcp" : "dcb.trust=dscp";
            }
            add({"priority_mismatch", port, {setting}}, [&](const std::string& name) {
                return fmt::format(
                    "{} gives RDMA (DSCP {}, PCP {}) priority {}, and its neighbour {} gives it "
                    "{}, "
                    "so pauses between them stop the wrong packets",
                    name, marking.dscp, marking.pcp, priority, m_plan.topology.name_of(peer),
                    peers);
            });
        }
        return priority == peers;
    }

    void report_lossy_class(link::Marking marking, CableEnd port) {
        const link::Parameters& own = m_plan.link_of(port);
        const std::uint8_t priority = own.priority_of(marking);
        const std::string setting =
            own.pfc ? "dcb.pfc=" + link::priority_list(own.lossless() | link::lane_bit(priority))
                    : "link.pfc=on";
        add({"lossy_class", port, {setting}, port.is_switch() ? 2.0 : 1.0, !m_usage.selective},
            [&](const std::string& name) {
                return fmt::format(
                    "RDMA (DSCP {}, PCP {}) has priority {} at {}, where that has no PFC",
                    marking.dscp, marking.pcp, priority, name);
            });
    }

    void check_mtu(CableEnd port) {
        const std::optional<Bytes>& mtu = m_plan.link_of(port).dcb.mtu;
        const std::uint32_t needed = m_plan.link.framing.ip_bytes(m_plan.link.largest_frame());
        if (mtu && mtu->count() < needed) {
            add({"mtu_mismatch", port, {fmt::format("dcb.mtu={}", needed)}},
                [&](const std::string& name) {
                    return fmt::format(
                        "{} drops IP packets above {} bytes, and an RDMA MTU of {} makes them {}",
                        name, mtu->count(), m_plan.link.mtu, needed);
                });
        }
    }

    void check_headroom(std::uint32_t cable, CableEnd port, CableEnd peer) {
        const CablePlan plan = m_plan.cable_plan(cable, m_plan.initial_changes);
        std::uint64_t needed = 0;
        std::uint64_t given = 0;
        if (port.is_switch()) {
            needed = m_buffers[port.node].ports[port.port].headroom_needed;
            given = m_buffers[port.node].ports[port.port].headroom;
        } else {
            const Time delay = plan.latency * 2 + m_plan.link_of(peer).dcb.response_time(plan.rate);
            needed = link::headroom_needed(plan.rate, delay, m_plan.link.largest_frame());
            given = m_plan.link_of(port).headroom.value_or(Bytes{needed}).count();
        }
        if (given < needed) {
            add({"headroom",
                 port,
                 {fmt::format("link.headroom={}", needed)},
                 static_cast<double>(needed)},
                [&](const std::string& name) {
                    return fmt::format(
                        "{} has {} bytes of headroom, and at {} over {:.0f} m up to {} can arrive "
                        "after it pauses",
                        name, with_commas(given), to_string(plan.rate), plan.metres,
                        with_commas(needed));
                });
        }
    }

    void check_marking(std::uint32_t cable, CableEnd port) {
        const BufferPlan& buffer = m_buffers[port.node];
        const PortBuffer& levels = buffer.ports[port.port];
        const std::uint64_t pause = buffer.pause_threshold(port.port);
        if (levels.kmax <= pause) {
            return;
        }
        const bool never_marks = levels.kmin >= pause;
        const auto [kmin, kmax] =
            usual_marking(m_plan.cable_plan(cable, m_plan.initial_changes).rate, pause);
        add({"ecn_above_pfc",
             port,
             {fmt::format("ecn.kmin={}", kmin), fmt::format("ecn.kmax={}", kmax)},
             1.0 * levels.kmax / static_cast<double>(pause),
             never_marks},
            [&](const std::string& name) {
                return fmt::format(
                    "{} marks from {} to {} bytes of queue, but PFC pauses a sender at {}", name,
                    with_commas(levels.kmin), with_commas(levels.kmax), with_commas(pause));
            });
    }

    void check_commitment(std::uint32_t node) {
        const BufferPlan& buffer = m_buffers[node];
        if (buffer.headroom_pool >= buffer.headrooms) {
            return;
        }
        const bool is_chosen = m_plan.settings_of(node).buffer.headroom_pool.has_value();
        const std::string setting = is_chosen
                                        ? fmt::format("buffer.headroom_pool={}", buffer.headrooms)
                                        : fmt::format("buffer.size={}", buffer.size_needed());
        add({"overcommitted_buffer",
             CableEnd::at(node, kNone),
             {setting},
             static_cast<double>(buffer.headrooms)},
            [&](const std::string& name) {
                return fmt::format(
                    "the headrooms of {}'s ports add up to {} bytes, and share {} of its {}", name,
                    with_commas(buffer.headrooms), with_commas(buffer.headroom_pool),
                    with_commas(buffer.size));
            });
    }

    const Plan& m_plan;
    const Usage& m_usage;
    std::vector<BufferPlan> m_buffers;
    std::map<std::string, Tally> m_tallies;
};

}  // namespace

void check_ethernet(const Plan& plan, const Usage& usage, std::vector<Finding>& findings) {
    EthernetChecker(plan, usage).run(findings);
    if (plan.parameters.qos.is_set() || !plan.parameters.partitions.empty()) {
        findings.push_back({false, "not_on_ethernet",
                            "SL-to-VL, arbitration and partition tables do not apply on Ethernet"});
    }
}

}  // namespace hcasim::fabric
