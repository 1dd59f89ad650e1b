#pragma once

#include <fstream>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>

#include "models/base/pinned.h"
#include "models/base/time.h"
#include "rtl_bridge/device/device.h"

namespace hcasim::rtl {

/// One FST file for all blocks. Verilator's own writer cannot serve: it needs one clock that never
/// goes back, and each block's runs ahead of the calendar by itself.
class Waves : Pinned {
public:
    using Sink = std::function<void(std::string_view)>;

    /// Throws InputError if there is no room for a temporary file.
    Waves(Time from, Time until, Sink sink);
    ~Waves();

    /// Before any sample.
    void add(const std::string& name, Device& device);
    /// The device's signals as they are at `when`. No later sample of any device is before `now`.
    void sample(Device& device, Time when, Time now);
    /// Gives the file to the sink. Returns false if no clock ran within the window.
    bool finish();

private:
    /// FST's handles, by the codes of one device's VCD.
    using Handles = std::unordered_map<std::string, std::uint32_t>;

    struct Changes {
        const Handles* handles;
        std::string text;
    };

    void open_window();
    void write_before(Time limit);
    void write(const Changes& changes);

    Time m_from;
    Time m_until;
    Sink m_sink;
    void* m_writer = nullptr;
    /// The writer's file, which has no name any more.
    std::ifstream m_file;
    std::vector<Device*> m_devices;
    std::unordered_map<const Device*, Handles> m_handles;
    std::multimap<Time, Changes> m_pending;
    bool m_opened = false;
    std::optional<Time> m_written_until;
};

}  // namespace hcasim::rtl
