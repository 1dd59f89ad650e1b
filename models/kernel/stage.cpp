#include "models/kernel/stage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace hcasim::kernel {
namespace {

/// A status in the types that a trace file takes.
struct TracedStatus {
    unsigned occupancy = 0;
    unsigned char state = 0;
    bool is_full = false;
};

std::string to_string(const QueueStatus& status) {
    constexpr std::array kStates{"idle", "busy", "stalled"};
    return fmt::format("holds {}, {}{}", status.occupancy,
                       kStates.at(static_cast<std::size_t>(status.state)),
                       status.is_full ? ", full" : "");
}

}  // namespace

std::vector<QueueTap*> Stage::queues() const {
    std::vector<QueueTap*> all;
    for (QueueTap* queue = m_last_queue; queue != nullptr; queue = queue->next()) {
        all.push_back(queue);
    }
    std::ranges::reverse(all);
    return all;
}

void Stage::set_verbosity(sc_core::sc_verbosity verbosity) {
    m_verbosity = verbosity;
    if (!reports()) {
        return;
    }
    // Otherwise the reports of different hosts would not come in order of time.
    m_calendar.keep_in_step();
    if (!reports(sc_core::SC_HIGH) || std::exchange(m_logs_queues, true)) {
        return;
    }
    for (QueueTap* queue : queues()) {
        queue->watch_text([this, queue](const std::string& item) {
            if (reports(sc_core::SC_HIGH)) {
                report(fmt::format("{} gets {}", queue->name(), item));
            }
        });
        queue->watch_status([this, queue](const QueueStatus& status) {
            if (reports(sc_core::SC_FULL)) {
                report(fmt::format("{} {}", queue->name(), to_string(status)));
            }
        });
    }
}

void Stage::report(std::string_view text) const {
    SC_REPORT_INFO(name(), fmt::format("{:.3f} ns: {}", m_calendar.now().in_ns(), text).c_str());
}

void sc_trace(sc_core::sc_trace_file* file, const Stage& stage, const std::string& name) {
    stage.calendar().keep_in_step();
    for (QueueTap* queue : stage.queues()) {
        // The file keeps references to these, and the monitor keeps them alive.
        const auto traced = std::make_shared<TracedStatus>();
        queue->watch_status([traced](const QueueStatus& status) {
            *traced = {status.occupancy, static_cast<unsigned char>(status.state), status.is_full};
        });
        const std::string prefix = fmt::format("{}.{}.", name, queue->name());
        sc_core::sc_trace(file, traced->occupancy, prefix + "occupancy");
        sc_core::sc_trace(file, traced->state, prefix + "state", 2);
        sc_core::sc_trace(file, traced->is_full, prefix + "full");
    }
}

}  // namespace hcasim::kernel
