#include "host_if/platform/doorbell_page.h"

namespace hcasim::host {

DoorbellPage::DoorbellPage(Calendar& calendar, Registers& bar, const Parameters& costs,
                           bool is_shared)
    : m_calendar(calendar),
      m_bar(bar),
      m_handover(costs.lock_handover),
      m_is_shared(is_shared),
      m_send(calendar.event<&DoorbellPage::send>(this)) {
    if (is_shared) {
        m_probe = calendar.profiler().add("doorbell lock (perf.doorbell_pages)", ProbeKind::server);
    }
}

void DoorbellPage::write(std::uint32_t offset, std::span<const std::byte> bytes, Time when) {
    Write* pending = m_writes.acquire();
    pending->offset = offset;
    pending->bytes.assign(bytes.begin(), bytes.end());
    m_calendar.schedule(when, m_send, pending);
}

void DoorbellPage::send(Write* write) {
    m_bar.write(write->offset, write->bytes, m_calendar.now());
    m_writes.release(write);
}

/// Each core that spins takes the lock's cache line away from its holder.
Time DoorbellPage::time_to_post(Time start, Time work) {
    if (!m_is_shared) {
        return work;
    }
    while (!m_releases.empty() && m_releases.front() <= start) {
        m_releases.pop();
    }
    const Time held = work + m_handover * m_releases.size();
    m_free = std::max(m_free, start) + held;
    m_releases.push(m_free);
    m_calendar.profiler().busy(m_probe, held);
    return m_free - start;
}

}  // namespace hcasim::host
