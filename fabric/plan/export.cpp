#include "fabric/plan/export.h"

#include <fmt/format.h>

#include <map>

#include "fabric/topology/lids.h"

namespace hcasim::fabric {
namespace {

/// Such as " 4xEDR", or nothing if InfiniBand has no such rate.
std::string speed_of(Rate rate, std::uint32_t usual_width) {
    for (const std::uint32_t width : {usual_width, 4U, 2U, 1U, 8U, 12U}) {
        for (const char* speed :
             {"SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR", "XDR"}) {
            if (const std::string name = fmt::format("{}x{}", width, speed);
                parse_rate(name) == rate) {
                return " " + name;
            }
        }
    }
    return "";
}

class DiscoveryWriter {
public:
    explicit DiscoveryWriter(const Plan& plan) : m_plan(plan), m_topology(plan.topology) {
        for (std::uint32_t index = 0; index < m_topology.cables.size(); ++index) {
            const Cable& cable = m_topology.cables[index];
            if (cable.is_used() && plan.up[index]) {
                m_cables[cable.first] = index;
                m_cables[cable.second] = index;
            }
        }
    }

    std::string write() {
        m_text = "#\n# Topology file: exported by hcasim\n#\n";
        // ibsim puts the subnet manager on the first port of the file.
        write_node(CableEnd::host(m_plan.parameters.sm.host));
        for (std::uint32_t node = 0; node < m_topology.switch_count(); ++node) {
            write_node(CableEnd::at(node, 0));
        }
        for (std::uint32_t host = 0; host < m_topology.host_count(); ++host) {
            if (host != m_plan.parameters.sm.host) {
                write_node(CableEnd::host(host));
            }
        }
        return m_text;
    }

private:
    std::uint64_t node_guid(CableEnd end) const {
        return end.is_host() ? m_topology.hosts[end.node].guid - 1
                             : m_topology.switches[end.node].guid;
    }

    std::string id_of(CableEnd end) const {
        return fmt::format("\"{}-{:016x}\"", end.is_host() ? 'H' : 'S', node_guid(end));
    }

    std::string port_of(CableEnd end) const {
        return end.is_host() ? fmt::format("[1]({:x}) ", m_topology.hosts[end.node].guid)
                             : fmt::format("[{}]", end.port + 1);
    }

    std::string quoted_name(CableEnd end) const {
        std::string name = end.is_host() ? m_topology.description_of(end.node)
                                         : m_topology.switches[end.node].name;
        std::ranges::replace(name, '"', '\'');
        return '"' + name + '"';
    }

    void write_node(CableEnd node) {
        m_text += fmt::format("\nvendid=0x0\ndevid=0x0\nsysimgguid={:#x}\n", node_guid(node));
        if (node.is_host()) {
            m_text += fmt::format("caguid={:#x}\nCa\t1 {}\t\t# {}\n", node_guid(node), id_of(node),
                                  quoted_name(node));
        } else {
            m_text += fmt::format(
                "switchguid={0:#x}({0:x})\nSwitch\t{1} {2}\t\t# {3} base port 0 lid {4} lmc 0\n",
                node_guid(node), m_topology.switches[node.node].ports, id_of(node),
                quoted_name(node), lid_of(m_topology, node));
        }
        const auto last = m_cables.upper_bound({node.kind, node.node, kNone});
        for (auto entry = m_cables.lower_bound(node); entry != last; ++entry) {
            write_port(entry->first, entry->second);
        }
    }

    void write_port(CableEnd own, std::uint32_t index) {
        const Cable& cable = m_topology.cables[index];
        const CableEnd peer = cable.first == own ? cable.second : cable.first;
        const Rate rate = m_plan.cable_plan(index, m_plan.initial_changes).rate;
        m_text +=
            fmt::format("{}\t{}{}\t\t# {}{} lid {}{}\n", port_of(own), id_of(peer), port_of(peer),
                        own.is_host() ? fmt::format("lid {} lmc 0 ", lid_of(m_topology, own)) : "",
                        quoted_name(peer), lid_of(m_topology, peer),
                        speed_of(rate, cable.width != 0 ? cable.width : m_plan.link.width));
    }

    const Plan& m_plan;
    const Topology& m_topology;
    std::map<CableEnd, std::uint32_t> m_cables;
    std::string m_text;
};

std::string dot_string(std::string_view text) {
    std::string result = "\"";
    for (const char letter : text) {
        result += letter == '"' || letter == '\\' ? "\\" : "";
        // Graphviz would take it for the start of an entity.
        result += letter == '&' ? "&amp;" : std::string(1, letter);
    }
    return result + '"';
}

std::string dot_id(CableEnd end) {
    return fmt::format("{}{}", end.is_host() ? 'h' : 's', end.node);
}

}  // namespace

std::string as_ibnetdiscover(const Plan& plan) {
    return DiscoveryWriter(plan).write();
}

std::string as_graphviz(const Plan& plan) {
    const Topology& topology = plan.topology;
    std::string text = "graph fabric {\n  rankdir=BT;\n";
    for (std::uint32_t host = 0; host < topology.host_count(); ++host) {
        text += fmt::format("  h{} [label={}];\n", host, dot_string(topology.description_of(host)));
    }
    for (std::uint32_t node = 0; node < topology.switch_count(); ++node) {
        text += fmt::format("  s{} [label={}, shape=box];\n", node,
                            dot_string(topology.switches[node].name));
    }
    // dot puts each edge's first node lower.
    const Graph graph(topology, plan.up);
    const std::vector<std::uint32_t> heights = graph.distances_from(graph.leaves());
    const auto height_of = [&heights](CableEnd end) {
        return end.is_host() ? 0 : std::uint64_t{heights[end.node]} + 1;
    };
    for (std::uint32_t index = 0; index < topology.cables.size(); ++index) {
        const Cable& cable = topology.cables[index];
        if (cable.is_used() && plan.up[index]) {
            const bool rises = height_of(cable.first) <= height_of(cable.second);
            const std::string tooltip = fmt::format(
                "{} to {}, {}", topology.name_of(cable.first), topology.name_of(cable.second),
                to_string(plan.cable_plan(index, plan.initial_changes).rate));
            text += fmt::format("  {} -- {} [tooltip={}];\n",
                                dot_id(rises ? cable.first : cable.second),
                                dot_id(rises ? cable.second : cable.first), dot_string(tooltip));
        }
    }
    return text + "}\n";
}

}  // namespace hcasim::fabric
