#pragma once

#include <deque>
#include <map>

#include "traces/graph/builder.h"

namespace hcasim::traces {

/// One rank's nonblocking calls. liballprof names a request by the address of its variable, and
/// does not say whether a test succeeded, nor which request of several finished.
class AllprofRequests {
public:
    AllprofRequests(ProgramBuilder& program, GraphBuilder& builder)
        : m_program(program), m_builder(builder) {}

    /// Takes the requests of an array to be 4 bytes apart, as MPICH's and Fortran's are. Open MPI's
    /// are pointers.
    void use_integer_handles() { m_stride = 4; }

    /// Starts the request at `address`. `operation` is empty if the peer is MPI_PROC_NULL.
    void start(std::uint64_t address, std::optional<std::uint32_t> operation);
    void make_persistent(std::uint64_t address, const std::optional<Operation>& message);
    void start_persistent(std::uint64_t address, std::uint64_t count, std::uint32_t line);
    void wait_for_all(std::uint64_t address, std::uint64_t count);
    /// Notes a test, or a wait for only some requests. The last such call that covers a request is
    /// taken to have finished it.
    void poll(std::uint64_t address, std::uint64_t count, std::uint32_t line);
    void free(std::uint64_t address);
    void cancel(std::uint64_t address);
    void finish();

private:
    struct Poll {
        std::uint64_t end = 0;
        std::uint32_t operation = 0;
    };

    /// Ends a request at the last poll that covered it. False if none has since it started.
    bool end_at_last_poll(std::uint64_t address, std::optional<std::uint32_t> operation);

    ProgramBuilder& m_program;
    GraphBuilder& m_builder;
    std::uint64_t m_stride = 8;
    // The next three maps are keyed by the address of a request's variable.
    std::map<std::uint64_t, std::optional<std::uint32_t>> m_pending;
    std::map<std::uint64_t, std::optional<Operation>> m_persistent;
    std::map<std::uint64_t, Poll> m_polls;
    /// Requests whose variable was used again, so the program has copied them elsewhere.
    std::deque<std::optional<std::uint32_t>> m_copied;
    std::optional<std::uint64_t> m_reused_address;
};

}  // namespace hcasim::traces
