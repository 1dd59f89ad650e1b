#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "models/base/units.h"
#include "traces/libraries/mpi/options.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::traces {

/// What a trace may leave unsaid.
struct TraceOptions {
    std::optional<std::uint32_t> ranks;
    std::optional<std::uint32_t> model_parallel;
    std::optional<std::uint32_t> iterations;
    /// Empty to tell it from the content.
    std::string format;
    std::optional<Time> start_unit;
    /// Of a flow that is stated in packets.
    Bytes packet_payload{1000};
    /// Longer flows, and endless ones, are cut to this size.
    std::optional<Bytes> flow_limit;
    /// Of the times of a GPU's host.
    double host_scale = 1;
    /// The sizes of the dimensions that the ranks form, the fastest first.
    std::vector<std::uint32_t> dimensions;
    /// For computation that is stated as work.
    double tflops = 1000;
    double memory_gbs = 3350;
    /// A path, which may be empty.
    std::string groups;

    void declare(ParameterTable& table);
};

/// Where and how fast the ranks run.
struct JobOptions {
    struct Extra {
        std::string path;
        std::optional<std::uint32_t> ranks;
    };

    /// Traces that share the fabric with the first.
    std::vector<Extra> others;
    /// Empty for packed.
    std::string placement;
    double compute_scale = 1;
    /// By rank, counted through all jobs.
    std::map<std::uint32_t, double> stragglers;

    void declare(ParameterTable& table);
};

enum class Transport : std::uint8_t { rc, tcp };

/// The messaging library that the player stands in for.
struct PlayerOptions {
    Transport transport = Transport::rc;
    Bytes eager_limit = Bytes::kib(8);
    std::uint32_t qps = 1;
    std::uint32_t send_depth = 64;
    std::uint32_t receive_depth = 512;
    std::optional<Time> trigger_delay;
    CollectiveOptions collectives;

    void declare(ParameterTable& table);
};

}  // namespace hcasim::traces
