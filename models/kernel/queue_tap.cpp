#include "models/kernel/queue_tap.h"

#include <utility>

namespace hcasim::kernel {

QueueTap::Monitors& QueueTap::monitors() {
    if (!m_monitors) {
        m_monitors = std::make_unique<Monitors>();
    }
    return *m_monitors;
}

void QueueTap::watch_items(ItemMonitor monitor) {
    monitors().of_items.push_back(std::move(monitor));
}

void QueueTap::watch_text(TextMonitor monitor) {
    monitors().of_text.push_back(std::move(monitor));
}

void QueueTap::watch_status(StatusMonitor monitor) {
    monitors().of_status.push_back(std::move(monitor));
}

void QueueTap::on_arrival(const void* item, const std::function<std::string()>& describe) const {
    for (const ItemMonitor& monitor : m_monitors->of_items) {
        monitor(item);
    }
    for (const TextMonitor& monitor : m_monitors->of_text) {
        monitor(describe());
    }
}

void QueueTap::on_status(const QueueStatus& status) const {
    if (std::exchange(m_monitors->last, status) == status) {
        return;
    }
    for (const StatusMonitor& monitor : m_monitors->of_status) {
        monitor(status);
    }
}

}  // namespace hcasim::kernel
