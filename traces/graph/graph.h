#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/base/account.h"
#include "models/base/time.h"
#include "models/io/text_file.h"

namespace hcasim::traces {

constexpr std::uint32_t kMaxRanks = 1U << 17;
constexpr std::uint64_t kMaxMessageBytes = 1ULL << 44;
/// This limit and kMaxListedMembers bound what a short input can expand to, through a count or a
/// range of ranks.
constexpr std::uint64_t kMaxGeneratedOperations = 50'000'000;
constexpr std::uint64_t kMaxListedMembers = 1U << 24;
constexpr Time kMaxTraceTime = TextFile::kLongestDuration;
constexpr std::size_t kMaxLabels = 1000;
/// The format version of a graph's text form.
constexpr std::uint64_t kGraphVersion = 1;
/// A receive's source or tag that matches any.
constexpr std::uint32_t kAny = 0x7FFFFFFF;
/// Streams from this number on stand for a host's thread or a delay, and their work does not count
/// as hiding communication.
constexpr std::uint16_t kFirstHostStream = 0x8000;

enum class Kind : std::uint8_t { compute, send, receive, collective, flow };

enum class Collective : std::uint8_t {
    allreduce,
    allgather,
    reducescatter,
    alltoall,
    broadcast,
    reduce,
    gather,
    scatter,
    barrier,
    /// Each member sends its buffer to the next, as in nccl-tests.
    sendrecv,
};

/// The collectives' names, in the order of the enumerators.
const std::vector<std::string>& collective_names();

/// Parses a collective's name as MPI, NCCL or PyTorch spells it.
std::optional<Collective> parse_collective(std::string_view name);
const std::string& name_of(Collective collective);
bool has_root(Collective collective);

/// A list of ranks, or a rule that splits all ranks into groups of `size` members, `stride` apart.
/// One such rule names a rank's tensor-, data- or expert-parallel group, so that ranks can share a
/// program.
struct Group {
    static Group of(std::string name, std::vector<std::uint32_t> members);

    /// The member at `position` in the group that holds `rank`.
    std::uint32_t member(std::uint32_t rank, std::uint32_t position) const {
        return members.empty() ? rank - rank / stride % size * stride + position * stride
                               : members[position];
    }

    bool operator==(const Group&) const = default;

    std::string name;
    std::uint32_t size = 1;
    std::uint32_t stride = 1;
    /// The group's ranks. Empty if the group is a rule.
    std::vector<std::uint32_t> members;
};

/// One node of a rank's program: a computation, a message, a collective or a flow.
struct Operation {
    Kind kind = Kind::compute;
    Collective collective = Collective::allreduce;
    /// Computation on one stream runs one operation at a time.
    std::uint16_t stream = 0;
    /// A message's peer, the position of a collective's root in its group, or an uneven
    /// all-to-all's index in Graph::size_lists.
    std::uint32_t peer = 0;
    /// A message's index in Graph::tags, a flow's in Graph::flows, or a collective's number, which
    /// is the same in all its members.
    std::uint32_t index = 0;
    std::uint32_t line = 0;
    /// A collective's index in Graph::groups.
    std::uint32_t group = 0;
    /// Whether `peer` is an offset from this rank, modulo the number of ranks.
    bool peer_is_relative : 1 = false;
    /// Set for a send that can finish before its receive has started.
    bool is_buffered : 1 = false;
    /// Set for an all-to-all with a size for each peer.
    bool is_uneven : 1 = false;
    /// Its place in Graph::service_levels, from 1. With 0 it has the run's own level.
    std::uint8_t traffic_class = 0;
    /// Its place in Graph::labels, from 1, or 0 for none.
    std::uint16_t label = 0;
    /// The size of a message or flow. For a collective, the whole buffer, as nccl-tests counts it.
    std::uint64_t bytes = 0;
    Time duration;
};

/// One member's sizes in an uneven all-to-all, by the peer's position in the group.
struct SizeList {
    /// Whether they are what the member receives, and not what it sends.
    bool is_inward = false;
    std::vector<std::uint64_t> bytes;
};

/// Operation `then` waits for operation `first`. Both are indices in one program.
struct Dependency {
    std::uint32_t first = 0;
    std::uint32_t then = 0;
    /// `then` may start once `first` has started, rather than finished.
    bool on_start = false;
};

/// A dependency as its first operation stores it.
struct Successor {
    std::uint32_t then : 31;
    bool on_start : 1;
};

/// What one rank does. Only dependencies order its operations. The operations are in a deque
/// because a vector of millions would need twice their memory while it grows.
class Program {
public:
    Program() = default;
    /// `origin` names the program's file, if each rank has its own.
    Program(std::deque<Operation> operations, const std::deque<Dependency>& dependencies,
            std::string origin = {});

    const std::deque<Operation>& operations() const { return m_operations; }
    Operation& at(std::uint32_t index) { return m_operations[index]; }
    const std::string& origin() const { return m_origin; }
    /// The operations that wait for `operation`, in program order, however the file listed them.
    std::span<const Successor> after(std::uint32_t operation) const;
    /// How many dependencies each operation has.
    std::vector<std::uint32_t> dependency_counts() const;
    /// A dependency cycle, in which each operation waits for the next and the last for the first.
    /// Empty if there is none.
    std::vector<std::uint32_t> find_cycle() const;

private:
    std::deque<Operation> m_operations;
    std::vector<Successor> m_successors;
    std::vector<std::uint32_t> m_first_successor;
    std::string m_origin;
};

/// Plain RDMA WRITEs, which need nothing of the receiver. A flow starts at a time or on a trigger.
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

/// Starts flows when it is fired, which other flows do once they are sent or received.
struct Trigger {
    /// The trigger's number in the file.
    std::uint64_t id = 0;
    /// Releases one flow at each firing, rather than all of them at firing number `count`.
    bool one_at_a_time = false;
    std::uint32_t count = 1;
    std::vector<std::uint32_t> flows;

    /// The flows that this firing releases. Firings are numbered from 1.
    std::span<const std::uint32_t> released_by(std::uint32_t firing) const;
};

/// How long the traced run took, by its own clock.
struct Measurement {
    /// The duration of the part that is replayed.
    Time time;
    /// How many steps the profiler marked in that part, or 0.
    std::uint32_t steps = 0;
};

/// What turns the time of a graph that was made from a model into a rate of training.
struct Training {
    double parameters = 0;
    /// Those that one token passes through.
    double active_parameters = 0;
    std::uint32_t steps = 1;
    /// These two are of one step, without what is recomputed.
    double tokens = 0;
    double flops = 0;
    /// Of all the GPUs together, in BF16.
    double peak_flops_per_s = 0;
    /// The tokens of the whole training.
    double total_tokens = 0;
    /// Of the fullest GPU.
    double memory_bytes = 0;
    /// The plan, with all that was left to `auto` settled.
    std::vector<std::pair<std::string, std::uint32_t>> sizes;
    std::vector<std::pair<std::string, std::string>> choices;
};

/// A workload, whatever it was read from.
struct Graph {
    /// The file's name, for error messages.
    std::string origin;
    std::uint32_t ranks = 0;
    std::deque<Program> programs;
    /// Each rank's index in `programs`. If empty, each rank has its own program, or all share the
    /// only one.
    std::vector<std::uint32_t> program_numbers;
    std::vector<Group> groups;
    /// The file's own value of each tag.
    std::vector<std::int64_t> tags;
    std::vector<SizeList> size_lists;
    /// The names under which results gather operations, made safe to print.
    std::vector<std::string> labels;
    /// The SL, or on Ethernet the priority, of each traffic class.
    std::vector<std::uint32_t> service_levels;
    std::vector<Flow> flows;
    std::vector<Trigger> triggers;
    /// Sentences for the user on whatever the reader assumed or left out.
    std::vector<std::string> notes;
    /// Which of the file's records were used or left out. Its notes join `notes` once the file has
    /// been read.
    Account account;
    std::optional<Measurement> measured;
    std::optional<Training> training;

    /// The names of layers, by line, made safe to print.
    std::map<std::uint32_t, std::string> names;
    /// Set if the file is binary, so that an operation's `line` counts records.
    bool counts_records = false;
    /// Set if ranks are the node ids of an HPCC topology, which numbers its switches too.
    bool ranks_are_nodes = false;

    std::uint32_t program_number(std::uint32_t rank) const {
        if (!program_numbers.empty()) {
            return program_numbers[rank];
        }
        return programs.size() == 1 ? 0 : rank;
    }

    const Program& program_of(std::uint32_t rank) const { return programs[program_number(rank)]; }

    std::uint32_t peer_of(const Operation& message, std::uint32_t rank) const {
        return message.peer_is_relative ? (rank + message.peer) % ranks : message.peer;
    }

    std::uint32_t root_of(const Operation& collective, std::uint32_t rank) const {
        return groups[collective.group].member(rank, collective.is_uneven ? 0 : collective.peer);
    }

    /// An operation in words, such as "allreduce 4 MiB in dp", after any name of its layer.
    std::string describe(std::uint32_t rank, const Operation& operation) const;
    /// Where an operation came from, such as "line 3 of a.goal". Empty if no file holds it.
    std::string place_of(std::uint32_t rank, const Operation& operation) const;

    /// Makes each rank's program from the flows that it is the source of.
    void program_flows();
};

/// Numbers the collectives. Throws InputError with the first one that its members disagree on.
void match_collectives(Graph& graph);

}  // namespace hcasim::traces
