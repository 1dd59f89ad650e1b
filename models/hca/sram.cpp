#include "models/hca/sram.h"

#include <array>
#include <bit>

#include "models/link/pfc.h"

namespace hcasim::hca {
namespace {

/// What stands for a packet, a turn or a read in a queue. This is an assumption.
constexpr std::uint64_t kDescriptorBytes = 32;

SramPart headroom_of(const link::Parameters& link, std::uint64_t ports) {
    const unsigned lanes = link.lossless() & ((1U << link.lanes) - 1);
    const Time delay = link.cable_latency() * 2 + link.dcb.response_time(link.rate);
    const Bytes needed{link::headroom_needed(link.rate, delay, link.largest_frame())};
    return {"PFC headroom", "link.headroom", ports * std::popcount(lanes),
            link.headroom.value_or(needed).count()};
}

void add_tables(std::vector<SramPart>& parts, const Parameters& parameters) {
    const CoreParameters& core = parameters.core;
    const std::uint64_t lanes = parameters.link.lanes;
    const auto add = [&parts](const std::string& name, const std::string& key,
                              std::uint64_t count) {
        parts.push_back({name, key, count, kDescriptorBytes});
    };
    add("reorder slots", "nic.reorder_packets", core.reorder_packets);
    add("PCIe read tags", "pcie.read_tags", parameters.pcie.read_tags);
    add("packet fetches", "nic.packet_fetches", core.packet_fetches);
    add("WQE fetches", "nic.wqe_fetches", core.wqe_fetches);
    add("context fetches", "nic.context_fetches", core.context_fetches);
    // For turns, reads and writes.
    add("miss queues", "nic.miss_queue",
        std::uint64_t{3} * core.miss_queue * parameters.functions.lines());
    add("ACK slots", "nic.ack_slots", lanes * core.ack_slots);
    std::uint64_t depths = 0;
    // The port has a second queue, for ACKs.
    for (const StageCycles& stage :
         {core.doorbell, core.scheduler, core.wqe_fetch, core.transmit, core.dma_read, core.port,
          core.port, core.receive, core.dma_write, core.completion}) {
        depths += stage.depth;
    }
    add("stages' queues", "nic.STAGE.depth", depths);
}

}  // namespace

std::vector<SramPart> sram_of(const Parameters& parameters) {
    const CoreParameters& core = parameters.core;
    const link::Parameters& link = parameters.link;
    const std::uint64_t lanes = std::uint64_t{link.lanes} * core.ports;
    std::vector<SramPart> parts{
        {"transmit buffers", "nic.transmit_buffer", lanes * parameters.functions.lines(),
         core.transmit_buffer.count()},
        {"receive buffers", "nic.receive_buffer", lanes, core.receive_buffer.count()}};
    if (link.framing.is_ethernet() && link.lossless() != 0) {
        parts.push_back(headroom_of(link, core.ports));
    }
    parts.insert(parts.end(),
                 {{"reorder buffer", "nic.reorder_buffer", 1, parameters.reorder_bytes()},
                  {"QP cache", "nic.qp_cache.entries", core.qp_cache.entries, kQpContextBytes},
                  {"key cache", "nic.key_cache.entries", core.key_cache.entries, kMemoryKeyBytes},
                  {"translation cache", "nic.translation_cache.entries",
                   core.translation_cache.entries, kTranslationLineBytes},
                  {"WQE cache", "nic.wqe_cache", core.wqe_cache, kWqeBlockBytes}});
    add_tables(parts, parameters);
    return parts;
}

}  // namespace hcasim::hca
