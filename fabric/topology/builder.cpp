#include "fabric/topology/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>

#include "models/base/text.h"

namespace hcasim::fabric {
namespace {

/// They have the file's numbers, which may have gaps.
void number_spare_ports(Topology& topology) {
    std::vector<std::uint32_t> counts(topology.host_count());
    std::ranges::sort(topology.spare_ports, {}, &SparePort::place);
    for (SparePort& spare : topology.spare_ports) {
        spare.place.index = ++counts[spare.place.adapter];
    }
    std::ranges::sort(topology.spare_ports, {}, &SparePort::place);
}

}  // namespace

void TopologyBuilder::add_node(const std::string& id, Node node) {
    if (!m_index.try_emplace(id, m_nodes.size()).second) {
        m_file.fail(quote(id) + " is defined twice");
    }
    if (m_nodes.size() >= 2 * kMaxHosts) {
        m_file.fail("the file has too many nodes");
    }
    node.name = printable(node.name);
    m_nodes.push_back(std::move(node));
}

void TopologyBuilder::add_cable(End first, End second, const Cable& properties) {
    m_links.push_back({std::move(first), std::move(second), properties, m_file.line_number()});
}

TopologyBuilder::Place TopologyBuilder::place_of(End& end, std::uint32_t line) {
    const auto entry = m_index.find(end.node);
    if (entry == m_index.end()) {
        m_file.fail_at(line, quote(end.node) + " is never defined: is the file truncated?");
    }
    const std::uint32_t node = entry->second;
    end.port = end.port != 0 ? end.port : m_highest_port[node] + 1;
    m_highest_port[node] = std::max(m_highest_port[node], end.port);
    if (m_nodes[node].ports != 0 && end.port > m_nodes[node].ports) {
        m_file.fail_at(line, fmt::format("{} has {} ports, and so no port {}", quote(end.node),
                                         m_nodes[node].ports, end.port));
    }
    return {node, end.port};
}

std::vector<TopologyBuilder::Link> TopologyBuilder::distinct_links() {
    struct Use {
        Place peer;
        std::size_t link;
    };

    m_highest_port.assign(m_nodes.size(), 0);
    std::map<Place, Use> uses;
    std::vector<Link> links;
    for (Link& link : m_links) {
        const Place first = place_of(link.first, link.line);
        const Place second = place_of(link.second, link.line);
        const auto [here, is_new] = uses.try_emplace(first, Use{second, links.size()});
        const auto [there, peer_is_new] = uses.try_emplace(second, Use{first, links.size()});
        if (first == second || is_new != peer_is_new || here->second.peer != second) {
            const End& taken = is_new ? link.second : link.first;
            m_file.fail_at(link.line, fmt::format("port {} of {} has another cable already",
                                                  taken.port, quote(taken.node)));
        }
        if (is_new) {
            links.push_back(link);
            continue;
        }
        // Each end's record may know what the other's does not.
        Link& known = links[here->second.link];
        for (const End* end : {&link.first, &link.second}) {
            End& same = end->node == known.first.node ? known.first : known.second;
            same.guid = std::max(same.guid, end->guid);
            same.lid = std::max(same.lid, end->lid);
        }
    }
    return links;
}

void TopologyBuilder::number_nodes(Topology& topology) {
    std::vector<std::uint32_t> order(m_nodes.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, [this](std::uint32_t left, std::uint32_t right) {
        return strverscmp(m_nodes[left].name.c_str(), m_nodes[right].name.c_str()) < 0;
    });
    m_number.assign(m_nodes.size(), kNone);
    for (const std::uint32_t index : order) {
        const Node& node = m_nodes[index];
        if (node.kind == Kind::adapter && m_highest_port[index] > 0) {
            m_number[index] = topology.host_count();
            topology.hosts.push_back({node.name});
        } else if (node.kind == Kind::network_switch) {
            m_number[index] = topology.switch_count();
            topology.switches.push_back(
                {node.name, std::max(node.ports, m_highest_port[index]), node.guid});
        }
    }
}

/// An adapter's first port is its lowest that leads out of the server.
void TopologyBuilder::choose_host_ports(const std::vector<Link>& links) {
    m_host_port.assign(m_nodes.size(), kNone);
    const auto offer = [this](const End& end, const End& peer) {
        std::uint32_t& port = m_host_port[m_index.at(end.node)];
        port = m_nodes[m_index.at(peer.node)].scale_up ? port : std::min(port, end.port);
    };
    for (const Link& link : links) {
        offer(link.first, link.second);
        offer(link.second, link.first);
    }
}

CableEnd TopologyBuilder::end_of(const End& end, Topology& topology) const {
    const std::uint32_t node = m_index.at(end.node);
    if (m_nodes[node].kind == Kind::network_switch) {
        return CableEnd::at(m_number[node], end.port - 1);
    }
    if (m_nodes[node].kind != Kind::adapter || m_host_port[node] != end.port) {
        return {};
    }
    topology.hosts[m_number[node]].guid = end.guid;
    topology.hosts[m_number[node]].lid = end.lid;
    return CableEnd::host(m_number[node]);
}

void TopologyBuilder::add_link(const Link& link, Topology& topology,
                               std::vector<ScaleUpLink>& inner) const {
    Cable& cable = topology.cables.emplace_back(link.properties);
    cable.first = end_of(link.first, topology);
    cable.second = end_of(link.second, topology);
    for (const auto& [own, far] :
         {std::tie(link.first, link.second), std::tie(link.second, link.first)}) {
        const std::uint32_t node = m_index.at(own.node);
        const std::uint32_t peer = m_index.at(far.node);
        if (m_nodes[node].kind != Kind::adapter) {
            if (m_nodes[node].scale_up && m_nodes[peer].kind != Kind::adapter) {
                m_file.fail_at(link.line,
                               "an NVSwitch leads to another switch, and a scale-up network has "
                               "only one tier here");
            }
        } else if (m_nodes[peer].scale_up) {
            inner.push_back({m_number[node], peer, *cable.rate, *cable.latency});
        } else if (m_host_port[node] != own.port) {
            topology.spare_ports.push_back({{own.port, m_number[node]},
                                            static_cast<std::uint32_t>(topology.cables.size() - 1),
                                            &own == &link.first,
                                            own.guid,
                                            own.lid});
        }
    }
}

Topology TopologyBuilder::finish(std::string format) {
    Topology topology{.format = std::move(format), .account = std::move(account)};
    const std::vector<Link> links = distinct_links();
    number_nodes(topology);
    choose_host_ports(links);
    std::vector<ScaleUpLink> inner;
    for (const Link& link : links) {
        add_link(link, topology, inner);
    }
    try {
        check_size(topology.hosts.size(), topology.switches.size(), topology.cables.size());
        plan_scale_up(topology, inner);
    } catch (const InputError& error) {
        throw error.at(m_file.name());
    }
    if (topology.hosts.empty()) {
        m_file.fail("the file has no host with a cable: is it truncated?");
    }
    number_spare_ports(topology);
    return topology;
}

TopologyBuilder::Kind kind_of_adapter(std::string_view name) {
    return lower_case(name).ends_with("aggregation node") ? TopologyBuilder::Kind::other
                                                          : TopologyBuilder::Kind::adapter;
}

void leave_out_noise(std::string_view line, bool has_begun, const TextFile& file,
                     Account& account) {
    const std::string first = lower_case(split_words(line).front());
    const bool is_warning =
        first.find(".c:") != std::string::npos || first == "ibwarn:" || first == "iberror:";
    const std::size_t end = line.find_first_of("$#%");
    const bool is_prompt = end != std::string_view::npos && (end == 0 || line.find('@') < end);
    if (is_warning) {
        account.leave_out(
            "lines are the tool's warnings, so nodes that did not answer may be missing");
    } else if (is_prompt || !has_begun) {
        account.leave_out("lines are a terminal's other text, and are ignored");
    } else {
        file.fail(fmt::format("expected a node or one of its ports, found {}",
                              quote(split_words(line).front())));
    }
}

}  // namespace hcasim::fabric
