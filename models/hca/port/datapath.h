#pragma once

#include <algorithm>
#include <vector>

#include "models/hca/common/core.h"

namespace hcasim::hca {

/// One direction of the bus between the buffers and the cable, and the pipelines beside it. All
/// packets cross the bus in turn. Each then takes its turn in the pipeline that serves its QP.
class alignas(64) Datapath {
public:
    /// A pipeline takes `stage`'s interval for a packet. `way` completes the names in --explain.
    Datapath(const Core& core, const StageCycles& stage, const char* way);

    /// Returns when a packet that is here `now` can go on. The bus works while the frame is on the
    /// wire, and the stages' latencies cover its first beat, so it delays only what it cannot keep
    /// up with.
    Time pass(Time now, std::uint32_t qp, std::uint32_t bytes, Time on_wire) {
        const Time crossed = cross(now, bytes, on_wire);
        return m_pipelines_free.empty() ? crossed : process(crossed, qp);
    }

    /// For a packet that slips in between those that wait, and delays the rest.
    void interpose(Time now, std::uint32_t bytes) {
        const Time duration = time_for(bytes);
        m_free += m_free > now ? duration : Time{};
        m_profiler.busy(m_bus_probe, duration);
    }

private:
    Time time_for(std::uint32_t bytes) const {
        return m_cycle * ((bytes + m_beat_bytes - 1) / m_beat_bytes) + m_gap;
    }

    Time cross(Time now, std::uint32_t bytes, Time on_wire) {
        const Time duration = time_for(bytes);
        m_free = std::max(m_free, now - on_wire - m_cycle - m_gap) + duration;
        m_profiler.busy(m_bus_probe, duration);
        if (m_free <= now) [[likely]] {
            return now;
        }
        m_profiler.leg(m_bus_probe, m_free);
        return m_free;
    }

    Time process(Time when, std::uint32_t qp);

    Time m_free;
    Time m_cycle;
    Time m_gap;
    Profiler& m_profiler;
    std::uint32_t m_beat_bytes;
    Probe m_bus_probe;
    /// Empty with one pipeline, whose pace the transport's stages set by themselves.
    std::vector<Time> m_pipelines_free;
    std::vector<Probe> m_pipeline_probes;
    Time m_interval;
};

}  // namespace hcasim::hca
