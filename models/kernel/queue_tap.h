#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace hcasim::kernel {

enum class QueueState : std::uint8_t {
    idle,
    /// It holds items, and is waiting only for their latency and interval to pass.
    busy,
    /// Its stage has been offered the first item, and cannot take it yet.
    stalled,
};

struct QueueStatus {
    std::uint32_t occupancy = 0;
    QueueState state = QueueState::idle;
    /// It pushes back on the stage before it.
    bool is_full = false;

    bool operator==(const QueueStatus&) const = default;
};

/// Lets others watch a stage's input queue, whatever the type of its items.
class QueueTap {
public:
    using ItemMonitor = std::function<void(const void* item)>;
    using TextMonitor = std::function<void(const std::string& description)>;
    using StatusMonitor = std::function<void(const QueueStatus&)>;

    QueueTap(const char* name, QueueTap* next) : m_name(name), m_next(next) {}

    const char* name() const { return m_name; }
    /// The queue that the same stage made before this one, or null.
    QueueTap* next() const { return m_next; }

    void watch_items(ItemMonitor monitor);
    /// The monitor gets a line of text for each item that arrives.
    void watch_text(TextMonitor monitor);
    /// The monitor is called whenever the status changes.
    void watch_status(StatusMonitor monitor);

    // The queue makes the two calls below only while it is watched.
    bool is_watched() const { return m_monitors != nullptr; }
    void on_arrival(const void* item, const std::function<std::string()>& describe) const;
    void on_status(const QueueStatus& status) const;

private:
    struct Monitors {
        std::vector<ItemMonitor> of_items;
        std::vector<TextMonitor> of_text;
        std::vector<StatusMonitor> of_status;
        QueueStatus last;
    };

    Monitors& monitors();

    std::unique_ptr<Monitors> m_monitors;
    const char* m_name;
    QueueTap* m_next;
};

}  // namespace hcasim::kernel
