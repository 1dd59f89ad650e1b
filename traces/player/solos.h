#pragma once

#include <unordered_map>

#include "traces/player/fast/phases.h"
#include "traces/player/nccl/rehearsal.h"

namespace hcasim::traces {

/// For --fast: the solos, which are NCCL's collectives that stay within a server and have their
/// GPUs' links to themselves. Each kind is simulated once, and its times serve every server.
class Solos : Pinned {
public:
    Solos(Clock& clock, Phases& phases);

    /// Whether a collective is to be held back until all its members have started.
    bool suits(const nccl::Runtime& runtime, const nccl::Plan& plan, const Phases::Shape& shape,
               const Traffic& whole) const;
    /// Call just before the last of them does. The collective then ends at known times, or is sent.
    void begin(const std::shared_ptr<SharedCollective>& collective, const Phases::Shape& shape,
               const nccl::Runtime& runtime, const nccl::Plan& plan);
    /// Call when all its members have finished.
    void end(const SharedCollective& collective);

    /// `change` is +1 for an operation that starts to use a GPU's links, and -1 for one that ends.
    void occupy(std::uint32_t host, int change);

    /// The solos that have taken known times, and their messages' latencies.
    std::uint64_t count() const;
    void add_latencies(Histogram& latency) const;

private:
    /// A planner, a collective with its bytes or its split, and each member's lead.
    using Key = std::tuple<const nccl::Planner*, Collective, std::uint64_t, const Split*,
                           std::vector<Time>>;

    struct Known {
        nccl::Rehearsal rehearsal;
        std::uint64_t uses = 0;
    };

    struct Run {
        std::shared_ptr<SharedCollective> collective;
        Phases::Shape shape;
        Time start;
        Known* known = nullptr;
    };

    struct Gpu {
        int users = 0;
        /// The solo that has its links, unless that has ended for it.
        std::weak_ptr<Run> solo;
    };

    struct Ending {
        std::shared_ptr<Run> run;
        std::uint32_t place = 0;
    };

    Known& know(const nccl::Runtime& runtime, const nccl::Plan& plan, const Phases::Shape& shape,
                const std::vector<Time>& leads);
    void send(Run& run);
    void on_due(std::uint64_t slot);

    Clock& m_clock;
    Phases& m_phases;
    Event m_due;
    Slots<Ending> m_endings;
    std::map<Key, Known> m_known;
    std::unordered_map<const SharedCollective*, std::shared_ptr<Run>> m_runs;
    std::unordered_map<std::uint32_t, Gpu> m_gpus;
    /// How many more of a shape's collectives have met others than have not.
    std::map<Phases::Shape, std::int64_t> m_meetings;
};

}  // namespace hcasim::traces
