#pragma once

#include <nlohmann/json_fwd.hpp>

#include <span>
#include <string>
#include <vector>

#include "models/base/profiler/profiler.h"

namespace hcasim::bench {

/// What `--explain` reports: a message's stages, or a run's utilisation and bottleneck.
struct Explanation {
    struct Stage {
        /// Empty where both hosts are taken together.
        std::string place;
        std::string name;
        double nanoseconds = 0;
    };

    struct Share {
        std::string place;
        std::string name;
        ProbeKind kind = ProbeKind::server;
        double fraction = 0;
    };

    struct Use {
        std::string place;
        std::string name;
        Capacity capacity;
        std::uint64_t peak = 0;
        double mean = 0;
        Time stalled;
    };

    std::vector<Stage> stages;
    /// The largest first.
    std::vector<Share> shares;
    /// Of each name, the one that was waited for longest, or else the fullest.
    std::vector<Use> resources;
    /// What held the run back, the longest first.
    std::vector<Stage> waits;
    std::string bottleneck;
};

using Path = std::vector<Leg>;

/// One leg for each probe, in the order in which they first come.
Path merge_legs(const Path& path);

/// The mean of the paths. Of a round trip, each stage is the mean of its two passes.
Explanation explain_latency(const Profiler& profiler, std::span<const Path> paths,
                            bool halve_round_trip);

/// From the profiler's totals over `elapsed`. In a cluster of more than a few hosts it keeps only
/// the busiest part of each name. `computation` is what the workload's critical path has of that.
Explanation explain_throughput(const std::vector<ProbeRecord>& totals, Time elapsed,
                               bool busiest_only, Time computation = {});

nlohmann::ordered_json to_json(const Explanation& explanation);

}  // namespace hcasim::bench
