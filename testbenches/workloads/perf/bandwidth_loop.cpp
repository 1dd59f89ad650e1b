#include "testbenches/workloads/perf/bandwidth_loop.h"

#include <utility>

#include "models/base/distributions.h"

namespace hcasim::bench {

BandwidthLoop::BandwidthLoop(PerfPeer& peer, const PerfTest& test, std::uint32_t size)
    : m_peer(peer),
      m_test(test),
      m_size(size),
      m_qps(test.options.qps, Queue{{.quota = test.iterations}}),
      m_posters(test.options.cores),
      m_unfinished(m_posters.size()),
      m_core_ended(peer.cpu()),
      m_start(peer.cpu().now()) {
    for (std::uint32_t core = 0; core < m_posters.size(); ++core) {
        Poster& poster = m_posters[core];
        poster.core = core;
        poster.quota = std::uint64_t{test.iterations} * test.qps_of(core);
        poster.random = peer.random_of(core);
    }
    for (std::uint32_t qp = 0; qp < m_qps.size() && test.takes_turns(); ++qp) {
        m_posters[test.core_of(qp)].line.push(qp);
    }
}

host::Task<> BandwidthLoop::run() {
    for (std::size_t core = 1; core < m_posters.size(); ++core) {
        m_posters[core].task = run_core(m_posters[core]);
        m_posters[core].task.start();
    }
    co_await run_core(m_posters.front());
    for (std::size_t core = 1; core < m_posters.size(); ++core) {
        while (!m_posters[core].task.done()) {
            co_await m_core_ended.wait();
        }
    }
}

void BandwidthLoop::stop() {
    for (Queue& queue : m_qps) {
        queue.quota = queue.posted;
    }
    for (Poster& poster : m_posters) {
        poster.quota = poster.posted;
    }
}

host::Task<> BandwidthLoop::run_core(Poster& poster) {
    host::Cpu& cpu = m_peer.cpu(poster.core);
    while (poster.completed < poster.quota) {
        while (const std::optional<std::uint32_t> qp = next_qp(poster)) {
            for (std::uint32_t turn = 0;
                 turn < m_test.options.qp_burst && next_list(poster, *qp) > 0; ++turn) {
                post_list(poster, *qp);
                co_await cpu.catch_up();
            }
            m_qps[*qp].in_line = false;
            line_up(poster, *qp);
        }
        if (poster.completed == poster.quota) {
            break;
        }
        const std::size_t blocked = poster.posted < poster.quota ? 1 : 0;
        m_blocked += blocked;
        report_queues();
        const std::uint32_t first = co_await m_peer.reap(poster.core);
        m_blocked -= blocked;
        report_queues();
        on_completion(poster, first);
        while (const std::optional<std::uint32_t> qp = m_peer.try_reap(poster.core)) {
            on_completion(poster, *qp);
        }
        co_await cpu.catch_up();
    }
    m_core_ended.notify();
}

void BandwidthLoop::report_queues() const {
    Calendar& calendar = m_peer.cpu().calendar();
    const std::size_t queues = m_test.takes_turns() ? m_qps.size() : m_posters.size();
    m_peer.send_queues().hold(calendar, divide_up(m_posted - m_completed, queues));
    m_peer.send_queues().stall(calendar, 2 * m_blocked > m_unfinished);
}

std::optional<std::uint32_t> BandwidthLoop::next_qp(Poster& poster) const {
    const PerfOptions& options = m_test.options;
    if (m_test.takes_turns()) {
        return poster.line.empty() ? std::nullopt : std::optional(poster.line.take());
    }
    if (next_list(poster) == 0) {
        return std::nullopt;
    }
    const std::uint32_t own = m_test.qps_of(poster.core);
    const std::uint64_t index = options.qp_choice == QpChoice::uniform
                                    ? poster.random.below(own)
                                    : zipf(poster.random, own, options.zipf);
    return poster.core + static_cast<std::uint32_t>(index) * options.cores;
}

std::uint32_t BandwidthLoop::next_list(const Progress& progress) const {
    const auto length = static_cast<std::uint32_t>(
        std::min<std::uint64_t>(m_test.options.post_list, progress.quota - progress.posted));
    return progress.posted - progress.completed + length <= m_test.options.tx_depth ? length : 0;
}

/// Where QPs are drawn at random, the count and the depth are the core's.
std::uint32_t BandwidthLoop::next_list(const Poster& poster, std::uint32_t qp) const {
    return m_test.takes_turns() ? next_list(m_qps[qp]) : next_list(poster);
}

void BandwidthLoop::post_list(Poster& poster, std::uint32_t qp) {
    const PerfOptions& options = m_test.options;
    Queue& queue = m_qps[qp];
    for (std::uint32_t left = next_list(poster, qp); left > 0; --left) {
        ++queue.posted;
        ++poster.posted;
        ++m_posted;
        ++queue.unsignalled;
        // A queue without room for the next list must hold a signalled request, to free it.
        const bool would_jam = queue.unsignalled + options.post_list > options.tx_depth;
        const bool may_be_last = !m_test.takes_turns() || queue.posted == queue.quota;
        if (queue.unsignalled == m_test.moderation || (left == 1 && (would_jam || may_be_last))) {
            queue.unsignalled = 0;
        }
        const PerfMessage message = m_test.draw(poster.random, m_size);
        m_bytes_posted += message.bytes;
        m_peer.prepare(qp, message, queue.unsignalled == 0);
    }
    m_unfinished -= poster.posted == poster.quota ? 1 : 0;
    m_peer.post(qp);
}

void BandwidthLoop::line_up(Poster& poster, std::uint32_t qp) {
    if (m_test.takes_turns() && !m_qps[qp].in_line && next_list(m_qps[qp]) > 0) {
        m_qps[qp].in_line = true;
        poster.line.push(qp);
    }
}

void BandwidthLoop::on_completion(Poster& poster, std::uint32_t qp) {
    Queue& queue = m_qps[qp];
    const std::uint64_t done = queue.posted - m_peer.outstanding(qp);
    const std::uint64_t more = done - std::exchange(queue.completed, done);
    poster.completed += more;
    m_completed += more;
    m_last_finish = std::max(m_last_finish, m_peer.cpu(poster.core).now());
    line_up(poster, qp);
    const Progress& counted = m_test.takes_turns() ? static_cast<Progress&>(queue) : poster;
    if (counted.completed == counted.quota && m_contended_rates.empty()) {
        for (const Queue& each : m_qps) {
            m_contended_rates.push_back(static_cast<double>(each.completed) /
                                        (m_last_finish - m_start).in_us());
        }
    }
}

double BandwidthLoop::rate() const {
    return static_cast<double>(m_completed) / (m_last_finish - m_start).in_us();
}

double BandwidthLoop::mean_bytes() const {
    return static_cast<double>(m_bytes_posted) / static_cast<double>(m_posted);
}

}  // namespace hcasim::bench
