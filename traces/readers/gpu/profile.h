// One rank's PyTorch profile, and the steps that turn it into a program.
#pragma once

#include <limits>
#include <optional>
#include <set>

#include "traces/graph/builder.h"

namespace hcasim::traces::kineto {

/// An index that leads nowhere.
constexpr std::uint32_t kNone = ~0U;
/// The most streams in a profile. Each needs a stream of the graph, and another for its delays.
constexpr std::size_t kMostStreams = 1U << 14;

/// A span of time in microseconds, on the profiler's clock.
struct Interval {
    double start = 0;
    double end = 0;

    auto operator<=>(const Interval&) const = default;
};

/// A collective, a send or a receive, as PyTorch's annotation, its `record_param_comms` or the
/// kernel describes it. Each may lack any part.
struct Call {
    Interval time;
    /// The event's place in the file's traceEvents, from 1.
    std::uint32_t number = 0;
    std::uint32_t thread = 0;
    /// How many events describe the call, apart from its kernel.
    std::uint32_t events = 1;
    std::string operation;
    /// Set for the backends that need no kernel: Gloo, MPI and UCC.
    bool runs_on_host = false;

    /// The size of this rank's input.
    std::optional<std::uint64_t> bytes;
    std::uint64_t output_bytes = 0;
    bool type_is_known = true;
    /// An all-to-all's share for each member, in rows. Empty unless the list is whole.
    std::vector<std::uint32_t> splits;

    /// A message's peer, as a global rank.
    std::optional<std::uint32_t> peer;
    /// A place in the group: of a message's peer, of a root, or else of this rank.
    std::optional<std::uint32_t> place;
    std::optional<std::uint32_t> own_place;
    std::string group;
    std::uint32_t group_size = 0;
    /// The group's ranks, which are stored in Profile::member_lists. Empty if they are unknown.
    std::span<const std::uint32_t> members;

    /// The index in Profile::activities of the kernel that carries out the call.
    std::uint32_t kernel = kNone;
};

/// A kernel, a copy or a fill, on one stream of the GPU.
struct Activity {
    enum class Type : std::uint8_t {
        work,
        /// A copy of pageable memory. The API call that starts it may return only after it.
        pageable_copy,
        communication,
        /// A further kernel of a call, whose first stands for all of it.
        continuation,
    };

    bool communicates() const { return type >= Type::communication; }

    Interval time;
    std::uint32_t number = 0;
    std::uint32_t stream = 0;
    std::optional<std::uint64_t> correlation;
    Type type = Type::work;
    /// The call that the kernel's own event describes, as an index in Profile::kernel_calls.
    std::uint32_t stated = kNone;
    /// The API call that launched the activity, as an index in Profile::api_calls.
    std::uint32_t launch = kNone;
    /// Earlier activities that it waits for, its stream's previous one among them.
    std::vector<std::uint32_t> awaited;
    /// An activity whose start it follows, for want of a better cause.
    std::uint32_t follows_start_of = kNone;
};

/// A call of the GPU's runtime or driver.
struct ApiCall {
    enum class Type : std::uint8_t {
        other,
        launch,
        blocking_copy,
        event_record,
        stream_wait,
        stream_sync,
        event_sync,
        device_sync,
    };

    Interval time;
    std::uint32_t number = 0;
    std::uint32_t thread = 0;
    std::optional<std::uint64_t> correlation;
    Type type = Type::other;
    /// Whether the communication library made this API call, within a Call.
    bool is_within_call = false;
    /// The activities that must end before it returns.
    std::vector<std::uint32_t> awaited;
};

/// What a `cuda_sync` event adds to the API call of the same correlation.
struct Sync {
    ApiCall call;
    std::uint32_t stream = kNone;
    /// The stream on which the awaited event was recorded. `record` is the correlation of the call
    /// that recorded it.
    std::uint32_t on_stream = kNone;
    std::optional<std::uint64_t> record;
};

/// What one rank's profile holds.
struct Profile {
    std::string name;
    std::optional<std::uint32_t> rank;
    std::optional<std::uint32_t> world_size;
    /// The ranks of each process group in the file's distributedInfo, by name.
    std::map<std::string, std::span<const std::uint32_t>> groups;
    /// The interval that the CPU's and the GPU's events cover.
    std::optional<Interval> span;
    double cpu_end = std::numeric_limits<double>::lowest();
    std::vector<Interval> steps;
    std::uint32_t streams = 0;
    std::uint32_t devices = 0;

    // These three lists are each sorted by start time.
    std::vector<Activity> activities;
    std::vector<ApiCall> api_calls;
    std::vector<Call> calls;

    std::vector<Call> kernel_calls;
    /// The `cuda_sync` events, by correlation id.
    std::map<std::uint64_t, Sync> syncs;
    /// Each list of ranks is kept once, since thousands of calls may name a group of thousands.
    std::set<std::vector<std::uint32_t>> member_lists;
    std::uint64_t listed_members = 0;

    std::uint64_t events = 0;
    std::uint64_t annotations = 0;
    std::uint64_t library_kernels = 0;
    double library_kernel_us = 0;
};

/// An operation that a call becomes.
struct Transfer {
    const Call* call = nullptr;
    Operation operation;
    /// Whether the operation is simulated. Otherwise its kernel keeps the time that it took.
    bool is_replayed = true;
};

/// A rank's profile, and the operations that its calls become.
struct RankProfile {
    std::uint32_t rank = 0;
    Profile profile;
    /// The rank's communication, in the order of its calls.
    std::vector<Transfer> transfers;
    /// How long after the earliest rank's profile this one began, in microseconds.
    double lateness = 0;
};

// The steps from a file to a program, in their order.

/// Reads the events of one rank's file. Throws InputError.
Profile read_profile(TextFile& file, GraphBuilder& builder);
/// Gives each activity its launch, and each call its kernel. Nested calls are merged into one.
void link_calls(Profile& profile, GraphBuilder& builder);
/// Finds what each activity and each blocking API call waited for.
void find_waits(Profile& profile, GraphBuilder& builder);
/// Gives the calls their groups, peers and sizes. A lone profile serves `builder.graph.ranks`
/// ranks, though it was one of `world`. Throws InputError.
void make_transfers(std::span<RankProfile> ranks, std::uint32_t world, bool is_for_replay,
                    GraphBuilder& builder);
/// Settles what only all the profiles together tell, such as roots, uneven all-to-alls and each
/// rank's lateness. `ranks` must be in rank order.
void reconcile(std::span<RankProfile> ranks, GraphBuilder& builder);
/// Turns a rank's activities and transfers into its program. Throws InputError.
Program make_program(const RankProfile& rank);

}  // namespace hcasim::traces::kineto
