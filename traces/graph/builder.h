#pragma once

#include <map>
#include <unordered_map>

#include "traces/graph/graph.h"

namespace hcasim::traces {

/// Puts a program together, mostly from operations that follow each other.
class ProgramBuilder {
public:
    /// `origin` is for messages.
    explicit ProgramBuilder(std::string origin) : m_origin(std::move(origin)) {}

    /// With no dependency. Throws InputError beyond the limits on size and time.
    std::uint32_t add(const Operation& operation);
    void depend(Dependency dependency) { m_dependencies.push_back(dependency); }

    /// It starts when the sequence has come so far, which goes on without it.
    std::uint32_t beside(const Operation& operation);
    /// The sequence goes on when it has finished.
    std::uint32_t then(const Operation& operation);
    /// One of several messages that start together. What follows them waits for the receives.
    void exchange(const Operation& message);
    /// What comes next waits for this too.
    void await(std::uint32_t operation) { m_awaited.push_back(operation); }
    /// The sequence goes on from this operation alone.
    void resume_from(std::uint32_t operation) { m_awaited = {operation}; }
    /// Makes what has been awaited so far hold up the operations that go beside, too.
    void compute(Time duration, std::uint32_t line);

    std::deque<Dependency>& dependencies() { return m_dependencies; }
    std::uint32_t size() const { return static_cast<std::uint32_t>(m_operations.size()); }
    Operation& at(std::uint32_t index) { return m_operations[index]; }
    /// With `has_own_file`, the program remembers its origin.
    Program finish(bool has_own_file = false);

private:
    std::string m_origin;
    std::deque<Operation> m_operations;
    std::deque<Dependency> m_dependencies;
    std::vector<std::uint32_t> m_awaited;
    std::vector<std::uint32_t> m_exchanged;
    Time m_compute;
    /// Dependencies beyond the first that operations have from the sequence.
    std::uint64_t m_joined = 0;
};

/// Whether each is below `bound`, and none comes twice.
bool are_different_ranks(std::span<const std::uint32_t> members, std::uint32_t bound);

/// For one rank's program that all run: the rule of which these members are an instance.
std::optional<Group> rule_like(const std::string& name, std::span<const std::uint32_t> members,
                               std::uint32_t ranks);

/// Gives a graph's tags and groups their numbers, and counts what a reader assumes.
class GraphBuilder {
public:
    explicit GraphBuilder(std::string origin) { graph.origin = std::move(origin); }

    std::uint32_t tag(std::int64_t value);
    /// Groups of one name but other members are different: programs use an id again once it is
    /// free. Throws InputError beyond the limit on members.
    std::uint32_t group(const Group& group);
    std::optional<std::uint32_t> find_group(const std::string& name) const;
    std::uint32_t all_ranks() { return group({"all", graph.ranks}); }

    /// `what` follows the count in a note, as in "3 scans run as all-reduces".
    void count(std::string_view what, std::uint64_t more = 1);
    /// Matches the collectives too, unless the graph is only looked at. Throws InputError.
    Graph finish(bool is_for_replay);

    Graph graph;

private:
    std::unordered_map<std::int64_t, std::uint32_t> m_tags;
    std::multimap<std::string, std::uint32_t> m_groups;
    std::uint64_t m_listed_members = 0;
    Account::Counts m_counts;
};

}  // namespace hcasim::traces
