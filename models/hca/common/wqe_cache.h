#pragma once

#include "models/base/calendar/resource.h"
#include "models/transport/work_request.h"

namespace hcasim::hca {

enum class Keeping : std::uint8_t { needless, kept, forgotten };

/// The room on the chip for the WQEs of reads and atomics, which say where their responses go. A
/// WQE that finds none when it is fetched is used and forgotten, and must be read again.
class WqeCache {
public:
    /// With 0 entries it holds them all.
    WqeCache(Calendar& calendar, std::uint32_t entries) : m_calendar(calendar), m_entries(entries) {
        if (entries != 0) {
            m_room = {calendar,
                      "WQE cache",
                      ProbeKind::cache_shortage,
                      {entries, "WQEs", "nic.wqe_cache"}};
        }
    }

    Keeping admit(const transport::WorkRequest& request) {
        if (m_entries == 0 || !transport::returns_data(request.operation)) {
            return Keeping::needless;
        }
        if (m_used == m_entries) {
            return Keeping::forgotten;
        }
        ++m_used;
        report();
        return Keeping::kept;
    }

    void release(Keeping keeping) {
        if (keeping == Keeping::kept) {
            --m_used;
            report();
        }
    }

private:
    void report() const {
        m_room.hold(m_calendar, m_used);
        m_room.stall(m_calendar, m_used == m_entries);
    }

    Calendar& m_calendar;
    std::uint32_t m_entries;
    std::uint32_t m_used = 0;
    Resource m_room;
};

}  // namespace hcasim::hca
