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

void MpiWorld::forget_launcher() {
    for (const char* name : kSizeVariables) {
        unsetenv(name);
    }
}

bool MpiWorld::is_launched() {
    for (const char* name : kSizeVariables) {
        if (const char* size = std::getenv(name)) {
            return std::strtol(size, nullptr, 10) > 1;
        }
    }
    return false;
}

#if HCASIM_MPI

MpiWorld::MpiWorld() {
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

MpiWorld::~MpiWorld() {
    MPI_Finalize();
}

void MpiWorld::exchange(std::span<MessageBuffer> outgoing,
                        std::span<MessageBuffer> incoming) const {
    std::vector<MPI_Request> sends(m_size);
    for (std::uint32_t peer = 0; peer < m_size; ++peer) {
        const std::string& bytes = outgoing[peer].bytes();
        invariant(bytes.size() < 1U << 31, "a buffer fits one message");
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
    for (MessageBuffer& sent : outgoing) {
        sent.clear();
    }
}

#else

MpiWorld::MpiWorld() {
    throw InputError(
        "this hcasim was built without MPI (libopenmpi-dev), so run it without mpirun");
}

MpiWorld::~MpiWorld() = default;

void MpiWorld::exchange(std::span<MessageBuffer> outgoing,
                        std::span<MessageBuffer> incoming) const {
    incoming.front() = std::exchange(outgoing.front(), {});
}

#endif

}  // namespace hcasim::bench
