#include "models/hca/host/dma_read_engine.h"

namespace hcasim::hca {

DmaReadEngine::DmaReadEngine(const sc_core::sc_module_name& name, Core& core,
                             const Needs& /*needs*/)
    : Stage(name, core.calendar),
      jobs(*this, "jobs", core.timing(&CoreParameters::dma_read, "DMA read", "nic.dma_read.depth"),
           Callback<ReadJob&>::to<&DmaReadEngine::on_job>(this)),
      packets(Callback<>::to<&DmaReadEngine::forward_whole_packets>(this)),
      dma("payload", Callback<std::uint32_t>::to<&DmaReadEngine::on_read>(this)),
      m_limit(core.parameters.core.packet_fetches),
      m_slots(core.calendar, "packet fetches", ProbeKind::fetch_shortage,
              {m_limit, "packets", "nic.packet_fetches"}) {}

void DmaReadEngine::on_job(ReadJob& job) {
    if (!m_open) {
        if (m_assemblies.size() >= m_limit) {
            m_slots.stall(calendar(), !packets.blocked());
            return;
        }
        m_assemblies.push({job.packet, 0});
        m_slots.hold(calendar(), m_assemblies.size());
    }
    jobs.pop();
    m_open = !job.last;
    if (job.source.length == 0) {
        forward_whole_packets();
        return;
    }
    const std::uint32_t index = m_assemblies.tail() - 1;
    ++m_assemblies.at(index).reads_outstanding;
    std::byte* into = job.source.has_bytes ? job.packet->payload.data() + job.offset : nullptr;
    dma.read(job.source.address, job.source.length, into, index);
}

void DmaReadEngine::on_read(std::uint32_t index) {
    --m_assemblies.at(index).reads_outstanding;
    forward_whole_packets();
}

void DmaReadEngine::forward_whole_packets() {
    const std::uint32_t incomplete = m_open ? 1 : 0;
    while (m_assemblies.size() > incomplete && m_assemblies.front().reads_outstanding == 0 &&
           !packets.blocked()) {
        packets.send(m_assemblies.take().packet);
        m_slots.hold(calendar(), m_assemblies.size());
        m_slots.stall(calendar(), false);
        jobs.resume();
    }
}

}  // namespace hcasim::hca
