#pragma once

#include "models/base/ring.h"
#include "testbenches/workloads/perf/peer.h"

namespace hcasim::bench {

/// One host's side of a bandwidth test of one size: it posts to each QP that has room, in turn, and
/// takes completions when none has.
class BandwidthLoop : Pinned {
public:
    BandwidthLoop(PerfPeer& peer, const PerfTest& test, std::uint32_t size);

    host::Task<> run();

    bool finished() const { return m_completed == total(); }
    std::uint64_t completed() const { return m_completed; }
    Time start() const { return m_start; }
    Time last_finish() const { return m_last_finish; }
    /// The message rate, in millions a second. Call it only once something has completed.
    double rate() const;
    /// Each QP's message rate, in millions a second, up to when the first QP finished.
    const std::vector<double>& contended_rates() const { return m_contended_rates; }

private:
    struct Progress {
        std::uint32_t posted = 0;
        std::uint32_t completed = 0;
        std::uint32_t unsignalled = 0;
        bool in_line = true;
    };

    std::uint64_t total() const { return std::uint64_t{m_test.iterations} * m_qps.size(); }
    void report_queues(bool are_full) const;
    /// The length of this QP's next list of requests. 0 if it has no room, or nothing left to post.
    std::uint32_t next_list(std::uint32_t qp) const;
    void post_list(std::uint32_t qp);
    void on_completion(std::uint32_t qp);
    void line_up(std::uint32_t qp);

    PerfPeer& m_peer;
    const PerfTest& m_test;
    std::uint32_t m_size;
    std::vector<Progress> m_qps;
    Ring<std::uint32_t> m_line;
    std::uint64_t m_posted = 0;
    std::uint64_t m_completed = 0;
    Time m_start;
    Time m_last_finish;
    std::vector<double> m_contended_rates;
};

}  // namespace hcasim::bench
