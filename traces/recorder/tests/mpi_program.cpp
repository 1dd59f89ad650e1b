// Known traffic for four ranks. With an argument, rank 1 gives up halfway.

#include <mpi.h>

#include <array>
#include <chrono>
#include <thread>
#include <vector>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    std::vector<double> out(4000);
    std::vector<double> in(4000);

    std::this_thread::sleep_for(std::chrono::milliseconds(rank == 2 ? 50 : 0));
    std::array<MPI_Request, 2> requests{};
    MPI_Irecv(in.data(), 4000, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
              requests.data());
    MPI_Isend(out.data(), 2000, MPI_DOUBLE, (rank + 1) % 4, 7, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    if (argc > 1 && rank == 1) {
        MPI_Abort(MPI_COMM_WORLD, 3);
    }

    // Ranks 2 and 0, and ranks 3 and 1.
    MPI_Comm pair = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &pair);
    MPI_Allreduce(out.data(), in.data(), 100, MPI_DOUBLE, MPI_SUM, pair);
    MPI_Sendrecv(out.data(), 10, MPI_INT, rank < 2 ? 0 : MPI_PROC_NULL, 0, in.data(), 10, MPI_INT,
                 rank < 2 ? MPI_PROC_NULL : 1, 0, pair, MPI_STATUS_IGNORE);

    MPI_Ibcast(out.data(), 50, MPI_DOUBLE, 3, MPI_COMM_WORLD, requests.data());
    for (int is_done = 0; is_done == 0;) {
        MPI_Test(requests.data(), &is_done, MPI_STATUS_IGNORE);
    }
    const std::array counts{0, 1, 2, 3};
    const std::array places{0, 10, 20, 30};
    MPI_Gatherv(out.data(), rank, MPI_DOUBLE, in.data(), counts.data(), places.data(), MPI_DOUBLE,
                0, MPI_COMM_WORLD);
    return MPI_Finalize();
}
