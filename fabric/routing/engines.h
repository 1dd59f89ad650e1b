#pragma once

#include <array>
#include <memory>

#include "fabric/routing/graph.h"

namespace hcasim::fabric {

/// `file` stands for tables that were read, and is not a choice.
enum class Engine : std::uint8_t { automatic, minhop, updn, ftree, dor, dragonfly, file };

constexpr auto kEngineNames = std::to_array<std::string_view>(
    {"auto", "minhop", "updn", "ftree", "dor", "dragonfly", "file"});

constexpr std::string_view name_of(Engine engine) {
    return kEngineNames[static_cast<std::size_t>(engine)];
}

/// The ways that each switch may take towards one leaf.
struct Ways {
    explicit Ways(std::uint32_t switches) : edges(switches) {}

    /// Hops to the leaf, or kNone. Each way leads to a switch with fewer.
    std::vector<std::uint32_t> distances;
    std::vector<std::vector<const Graph::Edge*>> edges;

    /// Keeps the way if the switch has none that is shorter.
    void offer(std::uint32_t node, const Graph::Edge& edge, std::uint32_t distance) {
        if (distance < distances[node]) {
            distances[node] = distance;
            edges[node].clear();
        }
        if (distance == distances[node]) {
            edges[node].push_back(&edge);
        }
    }
};

/// What an engine decides: which ways are allowed. Sharing them out is the same for all.
class Discipline {
public:
    virtual ~Discipline() = default;

    /// `ways` comes with no edges.
    virtual void find_ways(std::uint32_t leaf, Ways& ways) const = 0;
    /// Each switch's height above the leaves, if all paths to a host should meet at one root.
    virtual const std::vector<std::uint32_t>* heights() const { return nullptr; }
};

/// Null if the engine cannot route this graph. minhop and updn always can. Only updn has `roots`,
/// and finds its own if there are none.
std::unique_ptr<Discipline> make_discipline(Engine engine, const Graph& graph,
                                            const std::vector<std::uint32_t>& roots);

}  // namespace hcasim::fabric
