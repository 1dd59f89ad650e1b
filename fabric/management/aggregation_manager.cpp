#include "fabric/management/aggregation_manager.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace hcasim::fabric {
namespace {

/// QPs 0 and 1 are for management.
constexpr std::uint32_t kFirstGroupQp = 2;

class TreeBuilder {
public:
    /// Each switch's part in a tree.
    using Tree = std::map<std::uint32_t, AggregationNode::Membership>;

    explicit TreeBuilder(const Plan& plan)
        : m_plan(plan), m_trees_at(plan.topology.switch_count()) {}

    Tree build(const AggregationGroup& group) {
        Tree tree;
        std::set<std::uint32_t> leaves;
        for (const auto [host, qp] : group.members) {
            const CableEnd end = m_plan.peer_of_host(host);
            if (!end.is_switch()) {
                throw InputError(fmt::format("SHARP: host {} is not cabled to a switch", host));
            }
            add_child(tree, end, {end.port, host, qp});
            leaves.insert(end.node);
        }
        const std::uint32_t root = root_for(leaves);
        ++m_trees_at[root];
        for (std::uint32_t node : leaves) {
            while (node != root && tree[node].parent == kNone) {
                const Cable& cable = way_up(tree, node, root);
                const CableEnd above = cable.far_from(node);
                tree[node].parent = (cable.first == above ? cable.second : cable.first).port;
                add_child(tree, above, {above.port, kAggregationAddress, group.qp});
                node = above.node;
            }
        }
        return tree;
    }

    /// The most trees that share one of this tree's ports.
    std::uint32_t most_sharing(const Tree& tree) const {
        std::uint32_t most = 1;
        for (const auto& [node, membership] : tree) {
            for (const AggregationNode::Child& child : membership.children) {
                most = std::max(most, m_trees_through.at(CableEnd::at(node, child.port)));
            }
        }
        return most;
    }

private:
    void add_child(Tree& tree, CableEnd end, const AggregationNode::Child& child) {
        tree[end.node].children.push_back(child);
        ++m_trees_through[end];
    }

    std::vector<const Cable*> cables_from(std::uint32_t node) const {
        std::vector<const Cable*> cables;
        for (const std::uint32_t index : m_plan.cables_of(node)) {
            if (index != kNone && m_plan.up[index] &&
                m_plan.topology.cables[index].joins_switches()) {
                cables.push_back(&m_plan.topology.cables[index]);
            }
        }
        return cables;
    }

    /// The hops from one switch to each other, or kNone.
    const std::vector<std::uint32_t>& distances_from(std::uint32_t start) {
        const auto [entry, is_new] = m_distances.try_emplace(start, m_trees_at.size(), kNone);
        std::vector<std::uint32_t>& distances = entry->second;
        std::vector<std::uint32_t> reached(is_new ? 1 : 0, start);
        distances[start] = 0;
        for (std::size_t next = 0; next < reached.size(); ++next) {
            const std::uint32_t node = reached[next];
            for (const Cable* cable : cables_from(node)) {
                if (const std::uint32_t peer = cable->far_from(node).node;
                    distances[peer] == kNone) {
                    distances[peer] = distances[node] + 1;
                    reached.push_back(peer);
                }
            }
        }
        return distances;
    }

    /// Of the switches nearest to all the leaves, the one that is the root of the fewest trees.
    std::uint32_t root_for(const std::set<std::uint32_t>& leaves) {
        std::vector<std::pair<std::uint32_t, std::uint32_t>> costs;
        costs.reserve(m_trees_at.size());
        for (const std::uint32_t trees : m_trees_at) {
            costs.emplace_back(0, trees);
        }
        for (const std::uint32_t leaf : leaves) {
            const std::vector<std::uint32_t>& distances = distances_from(leaf);
            for (std::size_t node = 0; node < costs.size(); ++node) {
                costs[node].first = std::max(costs[node].first, distances[node]);
            }
        }
        const auto best = std::ranges::min_element(costs);
        if (best->first == kNone) {
            throw InputError("SHARP: no switch is connected to all the hosts of a group");
        }
        return static_cast<std::uint32_t>(best - costs.begin());
    }

    /// A cable towards the root: to a switch of the tree if there is one, and the least used.
    const Cable& way_up(const Tree& tree, std::uint32_t node, std::uint32_t root) {
        const std::vector<std::uint32_t>& distances = distances_from(root);
        return *std::ranges::min(cables_from(node), {}, [&](const Cable* cable) {
            const CableEnd above = cable->far_from(node);
            return std::tuple(distances[above.node], !tree.contains(above.node),
                              m_trees_through[above]);
        });
    }

    const Plan& m_plan;
    /// By switch, how many trees have it as their root, and by port, how many have a child there.
    std::vector<std::uint32_t> m_trees_at;
    std::map<CableEnd, std::uint32_t> m_trees_through;
    std::map<std::uint32_t, std::vector<std::uint32_t>> m_distances;
};

}  // namespace

void build_aggregation_trees(Network& network, std::span<AggregationGroup> groups) {
    const Plan& plan = network.plan();
    TreeBuilder builder(plan);
    std::vector<TreeBuilder::Tree> trees;
    for (AggregationGroup& group : groups) {
        group.qp = kFirstGroupQp + static_cast<std::uint32_t>(trees.size());
        trees.push_back(builder.build(group));
    }
    const Bytes buffer = plan.parameters.aggregation.buffer;
    for (std::size_t number = 0; number < groups.size(); ++number) {
        AggregationGroup& group = groups[number];
        const std::uint32_t sharing = builder.most_sharing(trees[number]);
        group.quota = buffer.count() / sharing;
        if (group.quota < plan.link.mtu) {
            throw InputError(fmt::format(
                "sharp.buffer: {} trees share a port, and {} has no room for a packet of each",
                sharing, to_string(buffer)));
        }
        for (auto& [node, membership] : trees[number]) {
            membership.quota = group.quota;
            network.switch_at(node).aggregation_node().join(group.qp, membership);
        }
    }
}

}  // namespace hcasim::fabric
