#include "testbenches/parallel/mpi_world.h"

#include <array>
#include <cstdlib>
#include <string_view>
#include <utility>

#if HCASIM_MPI
#include <mpi.h>
#endif

namespace hcasim::bench {

namespace {

/// Open MPI's and MPICH's.
constexpr std::array kSizeVariables{"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};

}  // namespace

void Team::forget_launcher() {
    for (const char* name : kSizeVariables) {
        unsetenv(name);
    }
}

bool Team::is_launched() {
    for (const char* name : kSizeVariables) {
        if (const char* size = std::getenv(name)) {
            return std::strtol(size, nullptr, 10) > 1;
        }
    }
    return false;
}

#if HCASIM_MPI

Team::Team() {
    int size = 1;
    int own = 0;
    // Open MPI would spend a fifth of a second on networks that one machine has no use for.
    const char* here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    const char* all = std::getenv("OMPI_COMM_WORLD_SIZE");
    if (here != nullptr && all != nullptr && std::string_view(here) == all) {
        setenv("OMPI_MCA_pml", "ob1", 0);
    }
    MPI_Init(nullptr, nullptr);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_rank(MPI_COMM_WORLD, &own);
    m_size = static_cast<std::uint32_t>(size);
    m_own = static_cast<std::uint32_t>(own);
}

Team::~Team() {
    MPI_Finalize();
}

void Team::exchange(std::span<Parcel> outgoing, std::span<Parcel> incoming) const {
    std::vector<MPI_Request> sends(m_size);
    for (std::uint32_t peer = 0; peer < m_size; ++peer) {
        const std::string& bytes = outgoing[peer].bytes();
        invariant(bytes.size() < 1U << 31, "a parcel fits one message");
        MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, static_cast<int>(peer), 0,
                  MPI_COMM_WORLD, &sends[peer]);
    }
    for (std::uint32_t peer = 0; peer < m_size; ++peer) {
        MPI_Status status;
        int size = 0;
        MPI_Probe(static_cast<int>(peer), 0, MPI_COMM_WORLD, &status);
        MPI_Get_count(&status, MPI_BYTE, &size);
        incoming[peer].clear();
        incoming[peer].bytes().resize(size);
        MPI_Recv(incoming[peer].bytes().data(), size, MPI_BYTE, static_cast<int>(peer), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Waitall(static_cast<int>(m_size), sends.data(), MPI_STATUSES_IGNORE);
    for (Parcel& sent : outgoing) {
        sent.clear();
    }
}

#else

Team::Team() {
    throw InputError(
        "this hcasim was built without MPI (libopenmpi-dev), so run it without mpirun");
}

Team::~Team() = default;

void Team::exchange(std::span<Parcel> outgoing, std::span<Parcel> incoming) const {
    incoming.front() = std::exchange(outgoing.front(), {});
}

#endif

}  // namespace hcasim::bench
