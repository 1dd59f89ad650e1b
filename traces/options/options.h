#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "models/base/units.h"
#include "traces/libraries/mpi/options.h"
#include "traces/libraries/nccl/options.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::traces {

/// Settings for reading a trace, which supply what it may leave unsaid.
struct TraceOptions {
    std::optional<std::uint32_t> ranks;
    std::optional<std::uint32_t> model_parallel;
    std::optional<std::uint32_t> iterations;
    /// The name of the trace's format. If empty, it is detected from the content.
    std::string format;
    std::optional<Time> start_unit;
    /// The payload of each packet, for a flow whose size is stated in packets.
    Bytes packet_payload{1000};
    /// Longer flows, and endless ones, are cut to this size.
    std::optional<Bytes> flow_limit;
    /// A factor on the CPU's times in a GPU trace.
    double host_scale = 1;
    /// The sizes of the dimensions that the ranks form, the fastest-changing first.
    std::vector<std::uint32_t> dimensions;
    /// A GPU's speed, with `memory_gbs`, for computation that is stated as work and not as a time.
    double tflops = 1000;
    double memory_gbs = 3350;
    /// The path of a JSON file with the ranks of a Chakra trace's groups, or empty.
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
    /// `spread`, `random`, or a file that lists each rank's host. Empty for packed.
    std::string placement;
    double compute_scale = 1;
    /// Further factors on some ranks' compute times. Ranks are numbered through all the jobs.
    std::map<std::uint32_t, double> stragglers;

    void declare(ParameterTable& table);
};

enum class Transport : std::uint8_t { rc, tcp };
enum class Library : std::uint8_t { automatic, nccl, mpi };

/// The settings of the libraries that turn collectives and messages into verbs.
struct PlayerOptions {
    Library library = Library::automatic;
    Transport transport = Transport::rc;
    Bytes eager_limit = Bytes::kib(8);
    std::uint32_t qps = 1;
    std::uint32_t send_depth = 64;
    std::uint32_t receive_depth = 512;
    std::optional<Time> trigger_delay;
    CollectiveOptions collectives;
    nccl::Options nccl;
    /// The key of a setting that only the MPI library has, if the user has changed one.
    std::string mpi_setting;

    /// Whether only the MPI library has the setting with this key.
    static bool is_mpi_setting(std::string_view key);
    void declare(ParameterTable& table);
};

}  // namespace hcasim::traces
