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

    /// MPICH's and Fortran's requests are 4 bytes apart, and Open MPI's are pointers.
    void use_integer_handles() { m_stride = 4; }

    /// No operation is a message to or from no process.
    void start(std::uint64_t address, std::optional<std::uint32_t> operation);
    void make_persistent(std::uint64_t address, const std::optional<Operation>& message);
    void start_persistent(std::uint64_t address, std::uint64_t count, std::uint32_t line);
    void wait_for_all(std::uint64_t address, std::uint64_t count);
    /// A test, or a wait for some. The last that covers a request is taken to have finished it.
    void poll(std::uint64_t address, std::uint64_t count, std::uint32_t line);
    void free(std::uint64_t address);
    void cancel(std::uint64_t address);
    void finish();

private:
    struct Poll {
        std::uint64_t end = 0;
        std::uint32_t operation = 0;
    };

    /// False if no poll since its start has covered it.
    bool end_at_last_poll(std::uint64_t address, std::optional<std::uint32_t> operation);

    ProgramBuilder& m_program;
    GraphBuilder& m_builder;
    std::uint64_t m_stride = 8;
    // By address.
    std::map<std::uint64_t, std::optional<std::uint32_t>> m_pending;
    std::map<std::uint64_t, std::optional<Operation>> m_persistent;
    std::map<std::uint64_t, Poll> m_polls;
    /// Requests whose variable was used again, so the program has copied them elsewhere.
    std::deque<std::optional<std::uint32_t>> m_copied;
    std::optional<std::uint64_t> m_reused_address;
};

}  // namespace hcasim::traces
