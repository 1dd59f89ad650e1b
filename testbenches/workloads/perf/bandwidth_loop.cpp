#include "testbenches/workloads/perf/bandwidth_loop.h"

#include <utility>

namespace hcasim::bench {

BandwidthLoop::BandwidthLoop(PerfPeer& peer, const PerfTest& test, std::uint32_t size)
    : m_peer(peer), m_test(test), m_size(size), m_qps(test.options.qps), m_start(peer.cpu().now()) {
    for (std::uint32_t qp = 0; qp < m_qps.size(); ++qp) {
        m_line.push(qp);
    }
}

host::Task<> BandwidthLoop::run() {
    while (!finished()) {
        while (!m_line.empty()) {
            const std::uint32_t qp = m_line.take();
            for (std::uint32_t turn = 0; turn < m_test.options.qp_burst && next_list(qp) > 0;
                 ++turn) {
                post_list(qp);
                co_await m_peer.cpu().catch_up();
            }
            m_qps[qp].in_line = false;
            line_up(qp);
        }
        report_queues(m_posted < total());
        const std::uint32_t first = co_await m_peer.reap();
        report_queues(false);
        on_completion(first);
        while (const std::optional<std::uint32_t> qp = m_peer.try_reap()) {
            on_completion(*qp);
        }
        co_await m_peer.cpu().catch_up();
    }
}

void BandwidthLoop::report_queues(bool are_full) const {
    Calendar& calendar = m_peer.cpu().calendar();
    m_peer.send_queues().hold(calendar, divide_up(m_posted - m_completed, m_qps.size()));
    m_peer.send_queues().stall(calendar, are_full);
}

std::uint32_t BandwidthLoop::next_list(std::uint32_t qp) const {
    const std::uint32_t length =
        std::min(m_test.options.post_list, m_test.iterations - m_qps[qp].posted);
    return m_peer.outstanding(qp) + length <= m_test.options.tx_depth ? length : 0;
}

void BandwidthLoop::post_list(std::uint32_t qp) {
    const PerfOptions& options = m_test.options;
    Progress& progress = m_qps[qp];
    for (std::uint32_t left = next_list(qp); left > 0; --left) {
        ++progress.posted;
        ++m_posted;
        ++progress.unsignalled;
        // A queue without room for the next list must hold a signalled request, to free it.
        const bool would_jam =
            left == 1 && progress.unsignalled + options.post_list > options.tx_depth;
        if (progress.unsignalled == m_test.moderation || progress.posted == m_test.iterations ||
            would_jam) {
            progress.unsignalled = 0;
        }
        m_peer.prepare(qp, m_size, progress.unsignalled == 0);
    }
    m_peer.post(qp);
}

void BandwidthLoop::line_up(std::uint32_t qp) {
    if (!m_qps[qp].in_line && next_list(qp) > 0) {
        m_qps[qp].in_line = true;
        m_line.push(qp);
    }
}

void BandwidthLoop::on_completion(std::uint32_t qp) {
    const std::uint32_t done = m_qps[qp].posted - m_peer.outstanding(qp);
    m_completed += done - std::exchange(m_qps[qp].completed, done);
    m_last_finish = m_peer.cpu().now();
    line_up(qp);
    if (done == m_test.iterations && m_contended_rates.empty()) {
        for (const Progress& progress : m_qps) {
            m_contended_rates.push_back(progress.completed / (m_last_finish - m_start).in_us());
        }
    }
}

double BandwidthLoop::rate() const {
    return static_cast<double>(m_completed) / (m_last_finish - m_start).in_us();
}

}  // namespace hcasim::bench
