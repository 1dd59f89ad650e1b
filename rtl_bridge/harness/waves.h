#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "models/kernel/stage.h"
#include "rtl_bridge/device/design.h"
#include "rtl_bridge/device/queue_probe.h"

namespace hcasim::rtl {

/// One FST file for all the blocks, and for the queues of the model around them.
///
/// Verilator's writer needs one clock that never goes back, while each block's clock runs ahead of
/// the calendar by itself. So the file records a twin of each block, which is given the same inputs
/// later, in order of time.
class Waves : Pinned {
public:
    using Sink = std::function<void(std::string_view)>;

    /// The window's times count from time zero.
    Waves(Calendar& calendar, Time from, Time until, Sink sink);
    ~Waves();

    // Add everything before the blocks first run, and then open the file.
    void add(const std::string& name, const Design& design, Device& device);
    void add(const std::string& name, kernel::QueueTap& queue_tap);
    /// Throws InputError if there is no room for a temporary file.
    void open();

    void set_time_zero(Time zero) { m_zero = zero; }
    /// The device has just been evaluated with the inputs that it has at `when`, which is not past.
    void sample(Device& device, Time when);
    /// Gives the file to the sink. Returns false if no clock ran within the window.
    bool finish();

private:
    bool is_after_window(Time when) const { return m_zero && when - *m_zero > m_until; }
    void queue(Time when, std::function<void()> change);
    void replay_before(Time limit);
    void dump_start();

    Calendar& m_calendar;
    Time m_from;
    Time m_until;
    Sink m_sink;
    std::optional<Time> m_zero;
    std::unique_ptr<WaveFile> m_file;
    std::unordered_map<const Device*, std::unique_ptr<Device>> m_twins;
    std::vector<std::unique_ptr<QueueProbe>> m_probes;
    std::multimap<Time, std::function<void()>> m_pending;
    bool m_has_started = false;
    bool m_has_seen_clock = false;
};

}  // namespace hcasim::rtl
