#pragma once

#include <vector>

#include "host_if/platform/machine.h"
#include "models/base/pool.h"
#include "models/base/ring.h"

namespace hcasim::host {

/// A core's way to the adapter's registers, where several cores post at once. Cores run ahead of
/// the calendar, so each write waits here for its time. Cores that share a page hold its spin lock
/// while they post, as those of rdma-core's mlx5 driver share theirs.
class DoorbellPage final : public Registers, Pinned {
public:
    DoorbellPage(Calendar& calendar, Registers& bar, const Parameters& costs, bool is_shared);

    void write(std::uint32_t offset, std::span<const std::byte> bytes, Time when) override;
    Time time_to_post(Time start, Time work) override;

private:
    struct Write {
        std::uint32_t offset = 0;
        std::vector<std::byte> bytes;
    };

    void send(Write* write);

    Calendar& m_calendar;
    Registers& m_bar;
    Time m_handover;
    bool m_is_shared;
    Event m_send;
    Probe m_probe = Probe::unclaimed;
    Pool<Write> m_writes;
    /// When the holder of the lock lets go, and then each core that waits for it.
    Ring<Time> m_releases;
    Time m_free;
};

}  // namespace hcasim::host
