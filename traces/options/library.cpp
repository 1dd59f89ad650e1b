#include "traces/options/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "traces/libraries/nccl/plan.h"

namespace hcasim::traces {
namespace {

std::set<Collective> collectives_in(const Graph& graph) {
    std::set<Collective> found;
    for (const Program& program : graph.programs) {
        for (const Operation& operation : program.operations()) {
            if (operation.kind == Kind::collective) {
                found.insert(operation.collective);
            }
        }
    }
    return found;
}

/// In a mix, one collective that has a ring or a tree is enough, and the tuner has the others.
bool nccl_has(Algorithm algorithm, const std::set<Collective>& collectives) {
    switch (algorithm) {
    case Algorithm::automatic:
        return true;
    case Algorithm::ring:
        return collectives.contains(Collective::sendrecv) ||
               !std::ranges::all_of(collectives, nccl::is_exchange);
    case Algorithm::tree:
        return collectives.contains(Collective::allreduce) ||
               collectives.contains(Collective::barrier);
    case Algorithm::direct:
        return std::ranges::all_of(collectives, nccl::is_exchange);
    default:
        return false;
    }
}

/// What the run asks for that NCCL lacks, or nothing.
std::string obstacle_to_nccl(const Graph& graph, const PlayerOptions& options) {
    if (options.transport == Transport::tcp) {
        return "--transport tcp";
    }
    const Algorithm algorithm = options.collectives.algorithm;
    const std::set<Collective> collectives = collectives_in(graph);
    if (!collectives.empty() && !nccl_has(algorithm, collectives)) {
        return fmt::format("--algorithm {} for {}",
                           algorithm_names()[static_cast<std::size_t>(algorithm)],
                           name_of(*collectives.begin()));
    }
    return options.mpi_setting;
}

/// The user's variables, and those that --algorithm, --channels and --qps stand for.
nccl::Variables variables_of(const PlayerOptions& options) {
    const std::map<std::string, std::string>& given = options.nccl.variables.given;
    std::string text = options.nccl.variables.text();
    const auto add = [&](std::string_view option, const std::string& name, const auto& value) {
        if (given.contains(name)) {
            throw InputError(fmt::format("{} and {} say the same thing: give one", option, name));
        }
        text += fmt::format(" {}={}", name, value);
    };
    const Algorithm algorithm = options.collectives.algorithm;
    if (algorithm == Algorithm::ring || algorithm == Algorithm::tree) {
        add("--algorithm", "NCCL_ALGO", algorithm == Algorithm::ring ? "Ring" : "Tree");
    }
    if (const std::optional<std::uint32_t> channels = options.collectives.channels) {
        for (const char* name :
             {"NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS", "NCCL_NVLS_NCHANNELS"}) {
            add("--channels", name, *channels);
        }
    }
    if (options.qps > 1) {
        add("--qps", "NCCL_IB_QPS_PER_CONNECTION", options.qps);
        add("--qps", "NCCL_IB_SPLIT_DATA_ON_QPS", 1);
    }
    return nccl::Variables::parse(text);
}

double gigabytes_per_second(Rate rate) {
    return static_cast<double>(rate.bits_per_second()) / 8e9;
}

}  // namespace

bool calls_a_library(const Graph& graph) {
    return std::ranges::any_of(graph.programs, [](const Program& program) {
        return std::ranges::any_of(program.operations(), [](const Operation& operation) {
            return operation.kind != Kind::compute && operation.kind != Kind::flow;
        });
    });
}

std::optional<nccl::System> nccl_for(const Graph& graph, const PlayerOptions& options,
                                     const ServerOptions& server, Rate rate,
                                     std::vector<std::string>& notes) {
    if (server.gpus % server.gpus_per_adapter != 0) {
        throw InputError(
            fmt::format("server.gpus_per_adapter: {} does not divide a server's {} GPUs",
                        server.gpus_per_adapter, server.gpus));
    }
    if (!may_use_nccl(options, server) || !calls_a_library(graph)) {
        return std::nullopt;
    }
    if (const std::string obstacle = obstacle_to_nccl(graph, options); !obstacle.empty()) {
        if (options.library == Library::nccl || !options.nccl.variables.given.empty()) {
            throw InputError(
                fmt::format("only --library mpi has {}, and this run asks for NCCL", obstacle));
        }
        notes.push_back(
            fmt::format("the MPI library ran in place of NCCL, which does not have {}", obstacle));
        return std::nullopt;
    }
    nccl::System system{options.nccl,
                        server.gpus,
                        server.gpus_per_adapter,
                        gigabytes_per_second(server.rate),
                        gigabytes_per_second(rate),
                        server.reduces};
    system.options.variables = variables_of(options);
    return system;
}

bool uses_nccl(const Graph& graph, const PlayerOptions& options, const ServerOptions& server) {
    return may_use_nccl(options, server) && obstacle_to_nccl(graph, options).empty();
}

bool may_use_nccl(const PlayerOptions& options, const ServerOptions& server) {
    if (options.library != Library::automatic) {
        return options.library == Library::nccl;
    }
    return server.preset != ServerOptions::Preset::none || !options.nccl.variables.given.empty();
}

}  // namespace hcasim::traces
