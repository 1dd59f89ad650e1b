#pragma once

#include <vector>

#include "testbenches/workloads/perf/buffers.h"
#include "testbenches/workloads/perf/cores.h"

namespace hcasim::bench {

/// One host of a perf test. Like perftest's two processes, the peers tell each other their
/// addresses outside the fabric.
class PerfPeer : Pinned {
public:
    PerfPeer(host::Driver& driver, std::uint32_t address, const PerfTest& test,
             const Config& config);

    void meet(PerfPeer& other) { m_other = &other; }
    host::Task<> open();
    bool receives_messages() const;
    /// Keeps a core's receive queues full, for ever.
    host::Task<> serve_receives(std::uint32_t core);

    /// Adds a request to the list that post() will send. A list's requests must all be for one QP.
    void prepare(std::uint32_t qp, PerfMessage message, bool signalled);
    void post(std::uint32_t qp);
    std::uint32_t outstanding(std::uint32_t qp) const;
    // Each takes a completion and gives its QP, or throws SimulationError if it is in error.
    host::Task<std::uint32_t> reap(std::uint32_t core = 0);
    std::optional<std::uint32_t> try_reap(std::uint32_t core);
    /// Waits for the other side's next send or write.
    host::Task<> await_message();

    /// The send queues as a profiled resource, stalled while most cores have no room to post.
    const Resource& send_queues() const { return m_send_queues; }
    /// Call it only once the peer is open.
    host::Cpu& cpu(std::uint32_t core = 0) const { return (*m_cores)[core].cpu; }
    Random random_of(std::uint32_t core) const {
        return Random(m_seed, Stream::load, mix(m_address, core));
    }
    std::uint64_t messages_posted() const { return m_messages_posted; }
    std::uint64_t bytes_posted() const { return m_bytes_pushed + m_bytes_pulled; }
    host::PayloadTotals payload_totals(bool all_due) const;
    /// What this peer is waiting for, if anything, for the report of a stall.
    std::string waiting_for() const;

private:
    struct Queue {
        host::QueuePair* qp = nullptr;
        std::uint64_t posted = 0;
        std::uint64_t completed = 0;
    };

    /// A CQ, and its channel if software sleeps on it.
    struct Completions {
        host::CompletionQueue* cq = nullptr;
        host::CompletionChannel* channel = nullptr;
        /// What the core waits for on it, if that belongs in the report of a stall.
        const char* awaited = nullptr;
    };

    bool posts() const { return m_address == 0 || m_test.both_post(); }
    host::Task<Completions> create_cq(std::uint32_t core, std::uint32_t qp_depth, bool sleeps);
    host::QpAttributes attributes_of(std::uint32_t qp) const;
    std::uint64_t result_slot(std::uint32_t qp, std::uint64_t sequence) const;
    std::uint32_t index_of(const hca_cqe& cqe) const {
        return cqe.qp - m_queues.front().qp->number();
    }
    void post_receive(std::uint32_t qp);
    host::Task<> take_receive(std::uint32_t core);
    host::Task<hca_cqe> next_success(std::uint32_t core, Completions& completions,
                                     const char* what);
    void check_status(const hca_cqe& cqe) const;
    std::uint32_t retire(const hca_cqe& cqe);
    void check_atomics(std::uint32_t qp, std::uint64_t end);
    void on_landing(std::uint64_t address, std::uint32_t length);

    host::Driver& m_driver;
    std::uint32_t m_address;
    const PerfTest& m_test;
    host::QpPolicy m_policy;
    bool m_checks_payload;
    std::uint64_t m_seed;
    PerfBuffers m_buffers;
    Resource m_send_queues;
    PerfPeer* m_other = nullptr;
    std::optional<PerfCores> m_cores;
    // By core.
    std::vector<Completions> m_sends;
    std::vector<Completions> m_receives;
    std::vector<Queue> m_queues;
    std::vector<host::SendRequest> m_list;
    std::vector<hca_sge> m_list_buffers;

    /// The address of the last byte of the incoming write, which is polled as perftest does.
    std::uint64_t m_awaited_byte = 0;
    bool m_write_arrived = false;
    host::Signal m_arrival;
    bool m_awaits_write = false;
    std::uint64_t m_messages_posted = 0;
    /// Of writes and sends, and of reads and atomics.
    std::uint64_t m_bytes_pushed = 0;
    std::uint64_t m_bytes_pulled = 0;
    std::uint64_t m_receives_posted = 0;
    host::PayloadTotals m_atomic_totals;
};

}  // namespace hcasim::bench
