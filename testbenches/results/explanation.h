#pragma once

#include <nlohmann/json_fwd.hpp>

#include <span>
#include <string>
#include <vector>

#include "models/base/profiler/profiler.h"

namespace hcasim::hca {
struct Parameters;
}

namespace hcasim::bench {

/// What `--explain` reports: a message's stages, or a run's utilisation and bottleneck.
struct Explanation {
    struct Stage {
        /// Where the stage is, such as "host0". Empty where both hosts are taken together.
        std::string place;
        std::string name;
        double nanoseconds = 0;
    };

    /// The fraction of the run for which one part was busy, or was waited for.
    struct Share {
        std::string place;
        std::string name;
        ProbeKind kind = ProbeKind::server;
        double fraction = 0;
    };

    /// How full a finite resource was, and how long work stalled on it.
    struct Use {
        std::string place;
        std::string name;
        Capacity capacity;
        std::uint64_t peak = 0;
        double mean = 0;
        Time stalled;
    };

    std::vector<Stage> stages;
    /// The parts' utilisation, the highest first.
    std::vector<Share> shares;
    /// One resource of each name: the one that was waited for longest, or else the fullest.
    std::vector<Use> resources;
    /// What held the run back, the longest first.
    std::vector<Stage> waits;
    std::string bottleneck;
};

/// The stages that one message went through, with its time in each.
using Path = std::vector<Leg>;

/// Sums a path's legs into one for each probe, in the order in which the probes first appear.
Path merge_legs(const Path& path);

/// The mean time in each stage, over `paths`. With `halve_round_trip`, each stage is the mean of
/// its two passes.
Explanation explain_latency(const Profiler& profiler, std::span<const Path> paths,
                            bool halve_round_trip);

/// Finds utilisation and the bottleneck from the profiler's totals over `elapsed`. `busiest_only`
/// keeps only the busiest part of each name. `computation` is the compute time on the workload's
/// critical path.
Explanation explain_throughput(const std::vector<ProbeRecord>& totals, Time elapsed,
                               bool busiest_only, Time computation = {});

/// It also has the SRAM of an adapter with these parameters.
nlohmann::ordered_json to_json(const Explanation& explanation, const hca::Parameters& adapter);

}  // namespace hcasim::bench
