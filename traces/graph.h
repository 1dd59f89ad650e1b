#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/base/text_file.h"
#include "models/base/time.h"

namespace hcasim::traces {

constexpr std::uint32_t kMaxRanks = 1U << 17;
constexpr std::uint64_t kMaxMessageBytes = 1ULL << 44;
constexpr Time kMaxTraceTime = TextFile::kLongestDuration;
/// A receive's source or tag that matches any.
constexpr std::uint32_t kAny = 0x7FFFFFFF;

enum class Kind : std::uint8_t { compute, send, receive, collective, flow };

enum class Collective : std::uint8_t {
    allreduce,
    allgather,
    reducescatter,
    alltoall,
    broadcast,
    reduce,
};

/// In the order of the enumerators.
const std::vector<std::string>& collective_names();

/// Splits the ranks into groups of `size` members, `stride` apart. One such rule names a rank's
/// tensor-, data- or expert-parallel group, so that ranks can share a program.
struct Group {
    std::uint32_t size = 1;
    std::uint32_t stride = 1;

    std::uint32_t position_of(std::uint32_t rank) const { return rank / stride % size; }

    /// The member at `position` in the group that holds `rank`.
    std::uint32_t member(std::uint32_t rank, std::uint32_t position) const {
        return rank - position_of(rank) * stride + position * stride;
    }

    auto operator<=>(const Group&) const = default;
};

struct Operation {
    Kind kind = Kind::compute;
    Collective collective = Collective::allreduce;
    /// Computation on one stream runs one operation at a time.
    std::uint16_t stream = 0;
    /// A message's peer.
    std::uint32_t peer = 0;
    /// A message's index in Graph::tags, or a flow's in Graph::flows.
    std::uint32_t index = 0;
    std::uint32_t line = 0;
    Group group;
    /// For a collective, the whole buffer, as nccl-tests counts it.
    std::uint64_t bytes = 0;
    Time duration;
};

struct Dependency {
    std::uint32_t first = 0;
    std::uint32_t then = 0;
    /// `then` may start once `first` has started, rather than finished.
    bool on_start = false;
};

/// What one rank does. Only dependencies order its operations.
class Program {
public:
    Program() = default;
    Program(std::vector<Operation> operations, std::vector<Dependency> dependencies);

    const std::vector<Operation>& operations() const { return m_operations; }
    std::span<const Dependency> after(std::uint32_t operation) const;
    /// How many dependencies each operation has.
    std::vector<std::uint32_t> dependency_counts() const;
    /// Operations that each wait for the next, and the last for the first. Empty if there are none.
    std::vector<std::uint32_t> find_cycle() const;

private:
    std::vector<Operation> m_operations;
    /// Sorted by `first`.
    std::vector<Dependency> m_dependencies;
    std::vector<std::uint32_t> m_first_dependency;
};

/// Plain RDMA WRITEs, which need nothing of the receiver. It starts at a time or on a trigger.
struct Flow {
    std::uint32_t source = 0;
    std::uint32_t destination = 0;
    std::uint64_t bytes = 0;
    Time start;
    std::uint32_t line = 0;
    // Indices in Graph::triggers.
    std::optional<std::uint32_t> waits_for;
    std::optional<std::uint32_t> fires_when_sent;
    std::optional<std::uint32_t> fires_when_received;
};

struct Trigger {
    /// As the file numbers it.
    std::uint64_t id = 0;
    /// Releases one flow at each firing, rather than all of them at firing number `count`.
    bool one_at_a_time = false;
    std::uint32_t count = 1;
    std::vector<std::uint32_t> flows;

    /// Firings are numbered from 1.
    std::span<const std::uint32_t> released_by(std::uint32_t firing) const;
};

/// A workload, whatever it was read from.
struct Graph {
    /// The file, for messages.
    std::string origin;
    std::uint32_t ranks = 0;
    /// One for each rank, or a single one that all of them run.
    std::vector<Program> programs;
    /// The file's own value of each tag.
    std::vector<std::int64_t> tags;
    std::vector<Flow> flows;
    std::vector<Trigger> triggers;
    /// Whatever was assumed or left out.
    std::vector<std::string> notes;

    const Program& program_of(std::uint32_t rank) const {
        return programs[programs.size() == 1 ? 0 : rank];
    }

    /// Makes each rank's program from the flows that it is the source of.
    void program_flows();
};

}  // namespace hcasim::traces
