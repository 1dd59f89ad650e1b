#include "models/hca/port/datapath.h"

#include <fmt/format.h>

namespace hcasim::hca {

Datapath::Datapath(const Core& core, const StageCycles& stage, const char* way)
    : m_cycle(core.parameters.core.cycle),
      m_gap(m_cycle * core.parameters.core.datapath_gap),
      m_profiler(core.calendar.profiler()),
      m_beat_bytes(core.parameters.core.datapath_bits / 8),
      m_bus_probe(
          m_profiler.add(fmt::format("datapath, {} (nic.datapath_bits)", way), ProbeKind::server)),
      m_interval(m_cycle * stage.interval) {
    const std::uint32_t pipelines = core.parameters.core.pipelines;
    if (pipelines > 1) {
        m_pipelines_free.resize(pipelines);
        m_pipeline_probes.resize(pipelines);
        for (Probe& probe : m_pipeline_probes) {
            probe =
                m_profiler.add(fmt::format("pipeline, {} (nic.pipelines)", way), ProbeKind::server);
        }
    }
}

Time Datapath::process(Time when, std::uint32_t qp) {
    const std::size_t pipeline = qp % m_pipelines_free.size();
    Time& free = m_pipelines_free[pipeline];
    // The stage's latency covers the packet's own interval.
    free = std::max(free + m_interval, when);
    m_profiler.busy(m_pipeline_probes[pipeline], m_interval);
    if (free > when) {
        m_profiler.leg(m_pipeline_probes[pipeline], free);
    }
    return free;
}

}  // namespace hcasim::hca
