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
        /// The number of ports. With 0, the highest cabled port decides it.
        std::uint32_t ports = 0;
        /// Whether this is an NVSwitch: a switch inside a server, between its GPUs.
        bool scale_up = false;
    };

    struct End {
        std::string node;
        /// The port's number, from 1. With 0, the next free port is taken.
        std::uint32_t port = 0;
        /// The GUID of an adapter's port, if the file gives it.
        std::uint64_t guid = 0;
        std::uint16_t lid = 0;
    };

    explicit TopologyBuilder(const TextFile& file) : m_file(file) {}

    bool has(const std::string& id) const { return m_index.contains(id); }
    void add_node(const std::string& id, Node node);
    /// Adds a cable. Its nodes may be added later, and it may be added once from each end.
    void add_cable(End first, End second, const Cable& properties = {});

    /// Makes the topology, with the hosts numbered in the natural sort order of their names.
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
    // Each of these is indexed like m_nodes.
    std::vector<std::uint32_t> m_highest_port;
    std::vector<std::uint32_t> m_number;
    std::vector<std::uint32_t> m_host_port;
};

/// Tells a real adapter from a switch's aggregation node, which is listed as one, by its name.
TopologyBuilder::Kind kind_of_adapter(std::string_view name);

/// Skips a line that is not a record of the tool's output. Any text may precede the first record,
/// but only the tool's warnings and shell prompts may follow it. Otherwise throws InputError.
void leave_out_noise(std::string_view line, bool has_begun, const TextFile& file, Account& account);

}  // namespace hcasim::fabric
