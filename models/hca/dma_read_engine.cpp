#include "models/hca/dma_read_engine.h"

namespace hcasim::hca {

DmaReadEngine::DmaReadEngine(const sc_core::sc_module_name& name, Core& core)
    : sc_module(name),
      jobs("jobs", core.calendar, core.timing(&CoreParameters::dma_read, "DMA read"),
           Callback<ReadJob&>::to<&DmaReadEngine::start>(this)),
      packets("packets", Callback<>::to<&DmaReadEngine::forward_whole_packets>(this)),
      dma("payload", Callback<std::uint32_t>::to<&DmaReadEngine::on_read>(this)),
      m_limit(core.parameters.core.packet_fetches) {}

void DmaReadEngine::start(ReadJob& job) {
    if (!m_open) {
        if (m_assemblies.size() >= m_limit) {
            return;
        }
        m_assemblies.push({job.packet, 0});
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
        jobs.resume();
    }
}

}  // namespace hcasim::hca
