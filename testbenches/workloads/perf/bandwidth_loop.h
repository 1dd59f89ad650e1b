#pragma once

#include "models/base/ring.h"
#include "testbenches/workloads/perf/peer.h"

namespace hcasim::bench {

/// One host's side of a bandwidth test of one size. Each core posts to its QPs while they have
/// room, and takes completions when they have none.
class BandwidthLoop : Pinned {
public:
    BandwidthLoop(PerfPeer& peer, const PerfTest& test, std::uint32_t size);

    host::Task<> run();
    /// Posts no more. Each request so far must have been signalled.
    void stop();

    std::uint64_t completed() const { return m_completed; }
    Time start() const { return m_start; }
    Time last_finish() const { return m_last_finish; }
    // Call these only once something has completed.
    /// The message rate, in millions a second.
    double rate() const;
    double mean_bytes() const;
    /// Each QP's message rate, in millions a second, up to when the first QP finished.
    const std::vector<double>& contended_rates() const { return m_contended_rates; }

private:
    /// Of one QP or core.
    struct Progress {
        std::uint64_t quota = 0;
        std::uint64_t posted = 0;
        std::uint64_t completed = 0;
    };

    struct Queue : Progress {
        std::uint32_t unsignalled = 0;
        bool in_line = true;
    };

    struct Poster : Progress {
        std::uint32_t core = 0;
        Random random{0};
        /// The QPs that have room, if they take turns.
        Ring<std::uint32_t> line;
        host::Task<> task;
    };

    host::Task<> run_core(Poster& poster);
    void report_queues() const;
    std::optional<std::uint32_t> next_qp(Poster& poster) const;
    /// The length of the next list of requests. 0 if there is no room, or nothing left to post.
    std::uint32_t next_list(const Progress& progress) const;
    std::uint32_t next_list(const Poster& poster, std::uint32_t qp) const;
    void post_list(Poster& poster, std::uint32_t qp);
    void on_completion(Poster& poster, std::uint32_t qp);
    void line_up(Poster& poster, std::uint32_t qp);

    PerfPeer& m_peer;
    const PerfTest& m_test;
    std::uint32_t m_size;
    std::vector<Queue> m_qps;
    std::vector<Poster> m_posters;
    /// The cores that have more to post, and those of them that have no room for it.
    std::size_t m_unfinished;
    std::size_t m_blocked = 0;
    host::Signal m_core_ended;
    std::uint64_t m_posted = 0;
    std::uint64_t m_bytes_posted = 0;
    std::uint64_t m_completed = 0;
    Time m_start;
    Time m_last_finish;
    std::vector<double> m_contended_rates;
};

}  // namespace hcasim::bench
