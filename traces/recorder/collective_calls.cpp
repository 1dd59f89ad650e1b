// A graph states a collective's whole buffer. Those whose parts differ become plain messages.

#include <climits>
#include <numeric>

#include "traces/recorder/journal.h"

using hcasim::traces::recorder::bytes_of;
using hcasim::traces::recorder::Call;
using hcasim::traces::recorder::Journal;
using hcasim::traces::recorder::Message;
using hcasim::traces::recorder::rank_in;
using hcasim::traces::recorder::size_of;

namespace {

/// Programs seldom come near it.
constexpr int kTagOfParts = INT_MAX;

int record_collective(const Call& call, int result, const char* name, std::int64_t count,
                      MPI_Datatype type, MPI_Comm comm, int root = 0,
                      const MPI_Request* request = nullptr) {
    return call.record(result, [&](Journal& journal) {
        journal.collective(name, bytes_of(count, type), comm, root, request);
    });
}

std::int64_t for_each_rank(int count, MPI_Comm comm) {
    return std::int64_t{count} * size_of(comm);
}

std::int64_t total_of(const int* counts, MPI_Comm comm) {
    return std::accumulate(counts, counts + size_of(comm), std::int64_t{0});
}

void add_parts(std::vector<Message>& messages, bool is_send, const int* counts, MPI_Datatype type,
               MPI_Comm comm) {
    for (int step = 1; step < size_of(comm); ++step) {
        const int peer = (rank_in(comm) + step) % size_of(comm);
        if (const std::uint64_t bytes = bytes_of(counts[peer], type); bytes > 0) {
            messages.push_back({is_send, bytes, peer, kTagOfParts, comm});
        }
    }
}

/// The root has the `counts`, and the others their `count`.
void record_parts(Journal& journal, bool root_sends, const int* counts, MPI_Datatype root_type,
                  int count, MPI_Datatype type, int root, MPI_Comm comm) {
    std::vector<Message> messages;
    if (rank_in(comm) == root) {
        add_parts(messages, root_sends, counts, root_type, comm);
    } else if (bytes_of(count, type) > 0) {
        messages.push_back({!root_sends, bytes_of(count, type), root, kTagOfParts, comm});
    }
    journal.exchange(messages);
}

}  // namespace

int MPI_Barrier(MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Barrier(comm);
    return record_collective(call, result, "barrier", 0, MPI_BYTE, comm);
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) {
    const Call call;
    const int result = PMPI_Ibarrier(comm, request);
    return record_collective(call, result, "barrier", 0, MPI_BYTE, comm, 0, request);
}

int MPI_Bcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Bcast(buffer, count, datatype, root, comm);
    return record_collective(call, result, "broadcast", count, datatype, comm, root);
}

int MPI_Ibcast(void* buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
               MPI_Request* request) {
    const Call call;
    const int result = PMPI_Ibcast(buffer, count, datatype, root, comm, request);
    return record_collective(call, result, "broadcast", count, datatype, comm, root, request);
}

int MPI_Reduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
    return record_collective(call, result, "reduce", count, datatype, comm, root);
}

int MPI_Ireduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                int root, MPI_Comm comm, MPI_Request* request) {
    const Call call;
    const int result = PMPI_Ireduce(sendbuf, recvbuf, count, datatype, op, root, comm, request);
    return record_collective(call, result, "reduce", count, datatype, comm, root, request);
}

int MPI_Allreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
    return record_collective(call, result, "allreduce", count, datatype, comm);
}

int MPI_Iallreduce(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
    const Call call;
    const int result = PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op, comm, request);
    return record_collective(call, result, "allreduce", count, datatype, comm, 0, request);
}

int MPI_Allgather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    const Call call;
    const int result =
        PMPI_Allgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    return record_collective(call, result, "allgather", for_each_rank(recvcount, comm), recvtype,
                             comm);
}

int MPI_Iallgather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                   int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
    const Call call;
    const int result =
        PMPI_Iallgather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, request);
    return record_collective(call, result, "allgather", for_each_rank(recvcount, comm), recvtype,
                             comm, 0, request);
}

int MPI_Alltoall(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                 int recvcount, MPI_Datatype recvtype, MPI_Comm comm) {
    const Call call;
    const int result =
        PMPI_Alltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm);
    return record_collective(call, result, "alltoall", for_each_rank(recvcount, comm), recvtype,
                             comm);
}

int MPI_Ialltoall(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                  int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request* request) {
    const Call call;
    const int result =
        PMPI_Ialltoall(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, comm, request);
    return record_collective(call, result, "alltoall", for_each_rank(recvcount, comm), recvtype,
                             comm, 0, request);
}

int MPI_Scan(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
             MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Scan(sendbuf, recvbuf, count, datatype, op, comm);
    Journal::own().note("scans, which is recorded as an all-reduce");
    return record_collective(call, result, "allreduce", count, datatype, comm);
}

int MPI_Exscan(const void* sendbuf, void* recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Exscan(sendbuf, recvbuf, count, datatype, op, comm);
    Journal::own().note("scans, which is recorded as an all-reduce");
    return record_collective(call, result, "allreduce", count, datatype, comm);
}

int MPI_Gather(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
               int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    const Call call;
    const int result =
        PMPI_Gather(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
    const bool is_root = rank_in(comm) == root;
    return record_collective(call, result, "gather",
                             for_each_rank(is_root ? recvcount : sendcount, comm),
                             is_root ? recvtype : sendtype, comm, root);
}

int MPI_Scatter(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm) {
    const Call call;
    const int result =
        PMPI_Scatter(sendbuf, sendcount, sendtype, recvbuf, recvcount, recvtype, root, comm);
    const bool is_root = rank_in(comm) == root;
    return record_collective(call, result, "scatter",
                             for_each_rank(is_root ? sendcount : recvcount, comm),
                             is_root ? sendtype : recvtype, comm, root);
}

int MPI_Reduce_scatter(const void* sendbuf, void* recvbuf, const int recvcounts[],
                       MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Reduce_scatter(sendbuf, recvbuf, recvcounts, datatype, op, comm);
    return record_collective(call, result, "reducescatter", total_of(recvcounts, comm), datatype,
                             comm);
}

int MPI_Reduce_scatter_block(const void* sendbuf, void* recvbuf, int recvcount,
                             MPI_Datatype datatype, MPI_Op op, MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Reduce_scatter_block(sendbuf, recvbuf, recvcount, datatype, op, comm);
    return record_collective(call, result, "reducescatter", for_each_rank(recvcount, comm),
                             datatype, comm);
}

int MPI_Allgatherv(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                   const int recvcounts[], const int displs[], MPI_Datatype recvtype,
                   MPI_Comm comm) {
    const Call call;
    const int result =
        PMPI_Allgatherv(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs, recvtype, comm);
    return record_collective(call, result, "allgather", total_of(recvcounts, comm), recvtype, comm);
}

int MPI_Gatherv(const void* sendbuf, int sendcount, MPI_Datatype sendtype, void* recvbuf,
                const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
                MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Gatherv(sendbuf, sendcount, sendtype, recvbuf, recvcounts, displs,
                                    recvtype, root, comm);
    return call.record(result, [&](Journal& journal) {
        record_parts(journal, false, recvcounts, recvtype, sendcount, sendtype, root, comm);
    });
}

int MPI_Scatterv(const void* sendbuf, const int sendcounts[], const int displs[],
                 MPI_Datatype sendtype, void* recvbuf, int recvcount, MPI_Datatype recvtype,
                 int root, MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Scatterv(sendbuf, sendcounts, displs, sendtype, recvbuf, recvcount,
                                     recvtype, root, comm);
    return call.record(result, [&](Journal& journal) {
        record_parts(journal, true, sendcounts, sendtype, recvcount, recvtype, root, comm);
    });
}

int MPI_Alltoallv(const void* sendbuf, const int sendcounts[], const int sdispls[],
                  MPI_Datatype sendtype, void* recvbuf, const int recvcounts[], const int rdispls[],
                  MPI_Datatype recvtype, MPI_Comm comm) {
    const Call call;
    const int result = PMPI_Alltoallv(sendbuf, sendcounts, sdispls, sendtype, recvbuf, recvcounts,
                                      rdispls, recvtype, comm);
    return call.record(result, [&](Journal& journal) {
        const bool in_place = sendbuf == MPI_IN_PLACE;
        std::vector<Message> messages;
        add_parts(messages, false, recvcounts, recvtype, comm);
        add_parts(messages, true, in_place ? recvcounts : sendcounts,
                  in_place ? recvtype : sendtype, comm);
        journal.exchange(messages);
    });
}

// The members of a new communicator wait for each other.

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* newcomm) {
    const Call call;
    const int result = PMPI_Comm_dup(comm, newcomm);
    return record_collective(call, result, "barrier", 0, MPI_BYTE, comm);
}

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* newcomm) {
    const Call call;
    const int result = PMPI_Comm_split(comm, color, key, newcomm);
    return record_collective(call, result, "barrier", 0, MPI_BYTE, comm);
}

int MPI_Win_create(void* base, MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                   MPI_Win* win) {
    Journal::own().note("opens a window, whose one-sided calls are not recorded");
    return PMPI_Win_create(base, size, disp_unit, info, comm, win);
}

int MPI_Win_allocate(MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm, void* baseptr,
                     MPI_Win* win) {
    Journal::own().note("opens a window, whose one-sided calls are not recorded");
    return PMPI_Win_allocate(size, disp_unit, info, comm, baseptr, win);
}
