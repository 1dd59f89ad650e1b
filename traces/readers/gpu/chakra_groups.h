#pragma once

#include <set>

#include "traces/readers/common/reading.h"
#include "traces/readers/gpu/chakra_calls.h"

namespace hcasim::traces {

/// The groups of a Chakra trace, whose members are known only once all its files have been read.
/// Everything here throws InputError.
class ChakraGroups {
public:
    /// Reads the file of groups that the source's options name, if any.
    ChakraGroups(const Source& source, GraphBuilder& builder);

    /// Learns the process groups that PyTorch lists, as JSON, within a node's inputs.
    void learn_from_node(std::string text);
    void learn_from_call(const RecordedCall& call);
    /// The number of ranks in the traced job, or 0 if no node has told it.
    std::uint32_t world() const { return m_world; }
    /// The rank at this place of a group, if that is known by now.
    std::optional<std::uint32_t> member(const std::string& name, std::uint32_t place) const;

    /// Notes that `rank` runs a collective in this group, and returns its index in Graph::groups.
    std::uint32_t use(const std::string& name, const std::vector<bool>& involved_dim,
                      std::uint32_t rank);
    /// Gives the graph's groups their members.
    void define();

private:
    void read_file(const std::string& path);
    Group group_named(const std::string& name, const std::set<std::uint32_t>& users);
    Group group_along(const std::vector<bool>& involved, std::uint32_t rank) const;

    const Source& m_source;
    GraphBuilder& m_builder;
    std::uint32_t m_world = 0;
    /// Each group's ranks, by its name. An empty list stands for all ranks.
    std::map<std::string, std::vector<std::uint32_t>> m_members;
    /// The ranks that use each named group, by its index in Graph::groups.
    std::map<std::uint32_t, std::set<std::uint32_t>> m_users;
    bool m_uses_dimensions = false;
};

}  // namespace hcasim::traces
