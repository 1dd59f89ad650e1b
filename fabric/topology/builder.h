#pragma once

#include <map>

#include "fabric/topology/scale_up.h"
#include "models/io/text_file.h"

namespace hcasim::fabric {

/// Collects nodes and cables in a file's own terms and order, and makes a Topology of them.
class TopologyBuilder {
public:
    enum class Kind : std::uint8_t { adapter, network_switch, other };

    struct Node {
        Kind kind = Kind::adapter;
        std::string name;
        std::uint64_t guid = 0;
        /// 0 makes it as many as are cabled.
        std::uint32_t ports = 0;
        /// A switch inside a server, between its GPUs.
        bool scale_up = false;
    };

    struct End {
        std::string node;
        /// From 1. 0 takes the next that is free.
        std::uint32_t port = 0;
        /// Of an adapter's port, if the file says.
        std::uint64_t guid = 0;
        std::uint16_t lid = 0;
    };

    explicit TopologyBuilder(const TextFile& file) : m_file(file) {}

    bool has(const std::string& id) const { return m_index.contains(id); }
    void add_node(const std::string& id, Node node);
    /// Its nodes may come later. It may be given from both of its ends.
    void add_cable(End first, End second, const Cable& properties = {});

    /// Hosts are numbered in the natural order of their names.
    Topology finish(std::string format);

    Account account;

private:
    struct Link {
        End first;
        End second;
        Cable properties;
        std::uint32_t line;
    };

    using Place = std::pair<std::uint32_t, std::uint32_t>;

    Place place_of(End& end, std::uint32_t line);
    std::vector<Link> distinct_links();
    void number_nodes(Topology& topology);
    void choose_host_ports(const std::vector<Link>& links);
    void add_link(const Link& link, Topology& topology, std::vector<ScaleUpLink>& inner) const;
    CableEnd end_of(const End& end, Topology& topology) const;

    const TextFile& m_file;
    std::map<std::string, std::uint32_t> m_index;
    std::vector<Node> m_nodes;
    std::vector<Link> m_links;
    // By node.
    std::vector<std::uint32_t> m_highest_port;
    std::vector<std::uint32_t> m_number;
    std::vector<std::uint32_t> m_host_port;
};

/// A switch's aggregation node looks like an adapter.
TopologyBuilder::Kind kind_of_adapter(std::string_view name);

/// For a line that is no record of a tool's output. Before the first, that is anything on the
/// terminal. Later it must be the tool's warning or a prompt. Throws InputError.
void leave_out_noise(std::string_view line, bool has_begun, const TextFile& file, Account& account);

}  // namespace hcasim::fabric
