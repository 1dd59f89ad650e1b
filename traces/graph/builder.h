#pragma once

#include <map>
#include <unordered_map>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// Builds a rank's program, mostly as a sequence in which each operation waits for the one before.
class ProgramBuilder {
public:
    /// `origin` names the file in error messages.
    explicit ProgramBuilder(std::string origin) : m_origin(std::move(origin)) {}

    /// Adds an operation with no dependency, and returns its index. Throws InputError beyond the
    /// limits on size and time.
    std::uint32_t add(const Operation& operation);
    void depend(Dependency dependency) { m_dependencies.push_back(dependency); }

    /// Adds a nonblocking operation: it starts at this point of the sequence, which does not wait
    /// for it.
    std::uint32_t beside(const Operation& operation);
    /// Adds a blocking operation: the sequence goes on when it has finished.
    std::uint32_t then(const Operation& operation);
    /// Adds one of several messages that start together. The next blocking operation waits for the
    /// receives among them.
    void exchange(const Operation& message);
    /// Makes whatever is added next wait for `operation` too.
    void await(std::uint32_t operation) { m_awaited.push_back(operation); }
    /// The sequence goes on from this operation alone.
    void resume_from(std::uint32_t operation) { m_awaited = {operation}; }
    /// Adds a blocking computation. One of no duration is added only to join several awaited
    /// operations into one.
    void compute(Time duration, std::uint32_t line);

    std::deque<Dependency>& dependencies() { return m_dependencies; }
    std::uint32_t size() const { return static_cast<std::uint32_t>(m_operations.size()); }
    Operation& at(std::uint32_t index) { return m_operations[index]; }
    /// Hands over the program. With `has_own_file`, the program remembers its origin.
    Program finish(bool has_own_file = false);

private:
    std::string m_origin;
    std::deque<Operation> m_operations;
    std::deque<Dependency> m_dependencies;
    std::vector<std::uint32_t> m_awaited;
    std::vector<std::uint32_t> m_exchanged;
    Time m_compute;
    /// How many dependencies the sequence has made beyond one for each operation. This has a limit.
    std::uint64_t m_joined = 0;
};

/// Whether each member is below `bound`, and none comes twice.
bool are_different_ranks(std::span<const std::uint32_t> members, std::uint32_t bound);

/// The rule, as a size and a stride, that splits `ranks` into groups like `members`, if there is
/// one. It lets all ranks run one rank's program.
std::optional<Group> rule_like(const std::string& name, std::span<const std::uint32_t> members,
                               std::uint32_t ranks);

/// Gives a graph's tags and groups their numbers, and counts what a reader assumes.
class GraphBuilder {
public:
    explicit GraphBuilder(std::string origin) { graph.origin = std::move(origin); }

    std::uint32_t tag(std::int64_t value);
    /// Returns the group's number, adding it if it is new. Groups with one name but other members
    /// are distinct, since programs reuse freed ids. Throws InputError for too many members.
    std::uint32_t group(const Group& group);
    std::optional<std::uint32_t> find_group(const std::string& name) const;
    /// These two give the number for an Operation. The first throws InputError beyond kMaxLabels.
    std::uint16_t label(std::string_view name);
    std::uint8_t traffic_class(std::uint32_t service_level);
    /// Makes `operation` an all-to-all with these sizes.
    void make_uneven(Operation& operation, const SizeList& sizes);
    std::uint32_t all_ranks() { return group({"all", graph.ranks}); }

    /// Counts an assumption for the graph's notes. `what` follows the count, as in "3 scans run as
    /// all-reduces".
    void count(std::string_view what, std::uint64_t more = 1);
    /// Hands over the graph, with its collectives matched if `is_for_replay`. Throws InputError.
    Graph finish(bool is_for_replay);

    Graph graph;

private:
    std::unordered_map<std::int64_t, std::uint32_t> m_tags;
    std::multimap<std::string, std::uint32_t> m_groups;
    std::uint64_t m_listed_members = 0;
    std::map<std::pair<bool, std::vector<std::uint64_t>>, std::uint32_t> m_size_lists;
    Account::Counts m_counts;
};

}  // namespace hcasim::traces
