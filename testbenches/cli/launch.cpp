#include "testbenches/cli/launch.h"

#include <fmt/format.h>

#include "testbenches/cli/commands.h"

namespace hcasim::cli {
namespace {

/// Thrown to end an MPI rank other than rank 0, silently.
struct Dismissed {};

std::optional<bench::MpiWorld> launched_world;
bool has_agreed = false;

/// Machines may differ in their files, so each MPI rank learns whether any has met bad input.
void agree(const std::string& complaint) {
    has_agreed = true;
    const std::vector<std::string> all = launched_world->gather_values(complaint);
    const auto first = std::ranges::find_if_not(all, &std::string::empty);
    if (first == all.end()) {
        return;
    }
    const bool is_first = launched_world->own() == 0;
    launched_world.reset();
    if (!is_first) {
        throw Dismissed{};
    }
    throw InputError(
        first == all.begin() ? *first : fmt::format("process {}: {}", first - all.begin(), *first));
}

int run_and_agree(const std::function<int()>& command) {
    std::string complaint;
    try {
        return command();
    } catch (const InputError& error) {
        if (has_agreed) {
            throw;
        }
        complaint = error.what();
    }
    agree(complaint);
    return kBadInput;
}

}  // namespace

int run_launched(const std::function<int()>& command) {
    launched_world.emplace();
    try {
        const int status = run_and_agree(command);
        launched_world.reset();
        return status;
    } catch (const Dismissed&) {
        return kSuccess;
    } catch (const InputError&) {
        launched_world.reset();
        throw;
    } catch (const std::exception& error) {
        if (!launched_world) {
            throw;
        }
        // The other MPI ranks are waiting for this one, so the launcher must end them.
        fmt::print(stderr, "hcasim: process {} failed: {}\n", launched_world->own(), error.what());
        std::_Exit(kRunFailed);
    }
}

void go_on_alone(std::string_view reason) {
    if (!launched_world) {
        return;
    }
    agree("");
    // Otherwise the child processes of a sweep would take themselves for MPI ranks.
    bench::MpiWorld::forget_launcher();
    const bool is_first = launched_world->own() == 0;
    launched_world.reset();
    if (!is_first) {
        throw Dismissed{};
    }
    if (!reason.empty()) {
        fmt::print(stderr,
                   "hcasim: {} needs the whole cluster in one process, so the others have ended\n",
                   reason);
    }
}

std::optional<bench::MpiRank> join_mpi_world(const Arguments& arguments,
                                             std::span<const bench::Config> configs,
                                             const bench::Workload& workload) {
    if (!launched_world) {
        return std::nullopt;
    }
    if (configs.size() > 1) {
        throw InputError("--net: under mpirun there is one run, so name one fabric");
    }
    std::optional<std::string> obstacle =
        bench::Partitioning::obstacle(configs.front(), configs.front().plan());
    if (arguments.report_path || !arguments.recordings.empty()) {
        obstacle = arguments.report_path ? "--report" : "--" + arguments.recordings.begin()->first;
    }
    if (!arguments.logs.empty()) {
        obstacle = "--log";
    }
    if (!obstacle) {
        bench::Partitioning partitioning(configs.front(), workload.hosts(), launched_world->size(),
                                         launched_world->own());
        if (partitioning.lookahead > Time{}) {
            agree("");
            return bench::MpiRank{*launched_world, std::move(partitioning)};
        }
        obstacle = "a cable without latency";
    }
    go_on_alone(*obstacle);
    return std::nullopt;
}

}  // namespace hcasim::cli
