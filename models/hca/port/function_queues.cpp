#include "models/hca/port/function_queues.h"

#include <utility>

namespace hcasim::hca {

FunctionQueues::FunctionQueues(const Core& core, Callback<wire::Packet*> send)
    : m_outlets(outlets_of_a_line(core.parameters.core.ports)), m_send(send) {
    // One is on the wire, and one is ready to follow it.
    constexpr std::uint32_t kPacketsAtAPort = 2;
    const FunctionParameters& functions = core.parameters.functions;
    for (std::uint32_t index = 0; index < core.parameters.link.lanes * m_outlets; ++index) {
        const std::uint32_t ports = index % m_outlets == kAllPorts ? core.parameters.core.ports : 1;
        m_ways.push_back({FairShares(functions), std::vector<wire::PacketQueue>(functions.lines()),
                          kPacketsAtAPort * ports});
    }
}

FunctionQueues::Way& FunctionQueues::way_of(wire::Receipt receipt) {
    return m_ways[receipt.lane * m_outlets + outlet_in(receipt) % m_outlets];
}

void FunctionQueues::add(wire::Packet* packet) {
    Way& way = way_of(packet->receipt);
    way.lines[outlet_in(packet->receipt) / m_outlets].push(packet);
    send_from(way);
}

void FunctionQueues::on_sent(wire::Receipt receipt) {
    Way& way = way_of(receipt);
    ++way.room;
    send_from(way);
}

void FunctionQueues::send_from(Way& way) {
    // A port that is down reports each packet as sent at once.
    if (std::exchange(way.is_sending, true)) {
        return;
    }
    const auto has_packets = [&way](std::uint32_t line) {
        return way.room > 0 && !way.lines[line].empty();
    };
    while (const std::optional<std::uint32_t> line = way.shares.choose(has_packets)) {
        wire::Packet* packet = way.lines[*line].take();
        way.shares.start(*line);
        way.shares.charge(*line, packet->frame_bytes());
        --way.room;
        m_send(packet);
    }
    way.is_sending = false;
}

}  // namespace hcasim::hca
