// What makes each node of a Chakra file wait, stated or not.
#pragma once

#include <deque>

#include "traces/graph/builder.h"

namespace hcasim::traces {

/// A node, as far as it bears on the order. Nodes are named by their place in the file.
struct OrderedNode {
    enum class Role : std::uint8_t {
        other,
        gpu_work,
        gpu_communication,
        /// PyTorch makes its current stream wait for `awaited`.
        wait,
        /// The optimizer's step, which needs every gradient.
        optimizer,
    };

    std::uint64_t id = 0;
    std::uint64_t start_us = 0;
    std::uint32_t record = 0;
    Role role = Role::other;
    /// The GPU stream that the node runs on, if it names one.
    std::optional<std::uint16_t> stream;
    std::optional<std::uint32_t> awaited;
};

/// A dependency on an id, which may come later in the file.
struct StatedEdge {
    std::uint64_t first = 0;
    std::uint32_t then = 0;
    bool is_control = false;
};

/// Works out the dependencies of a file's nodes: those stated, and those that streams and PyTorch's
/// waits imply.
class ChakraOrder {
public:
    /// `file` names the file in error messages. Throws InputError if two nodes have one id.
    ChakraOrder(const std::deque<OrderedNode>& nodes, std::string file, GraphBuilder& builder);

    std::optional<std::uint32_t> find(std::uint64_t id) const;
    /// Throws InputError for a cycle of data dependencies.
    std::deque<Dependency> dependencies(const std::deque<StatedEdge>& edges, bool is_from_pytorch);

private:
    struct Edge {
        std::uint32_t first = 0;
        std::uint32_t then = 0;
        bool is_control = false;
    };

    std::vector<Edge> resolve(const std::deque<StatedEdge>& edges, bool is_from_pytorch);
    std::vector<std::uint32_t> sort(const std::vector<Edge>& edges) const;
    void chain_streams(std::span<const std::uint32_t> order, std::deque<Dependency>& into) const;
    void add_pytorch_waits(std::span<const std::uint32_t> order,
                           std::deque<Dependency>& into) const;

    const std::deque<OrderedNode>& m_nodes;
    std::string m_file;
    GraphBuilder& m_builder;
    std::vector<std::pair<std::uint64_t, std::uint32_t>> m_by_id;
};

}  // namespace hcasim::traces
