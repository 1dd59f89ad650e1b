#include "traces/libraries/nccl/connections.h"

#include <algorithm>

namespace hcasim::traces::nccl {

EndPlace Connections::add_end(std::uint32_t proxy, const End& end) {
    m_ends[proxy].push_back(end);
    ++m_end_count;
    return {proxy, static_cast<std::uint32_t>(m_ends[proxy].size() - 1)};
}

Connections::Ends Connections::join_group(ConnectionId id, std::uint32_t proxy) {
    id.destination = 0;
    const std::uint32_t number = m_group_numbers.try_emplace(id, m_groups.size()).first->second;
    m_groups.resize(m_group_numbers.size());
    const EndPlace end = add_end(proxy, {End::Role::collnet, proxy, number});
    m_groups[number].members.push_back(end);
    return {end, end};
}

void Connections::add(const ConnectionId& id, std::uint32_t sender, std::uint32_t receiver,
                      const Format& format) {
    const auto [entry, is_new] = m_connections.try_emplace(id);
    Ends& ends = entry->second;
    if (is_new && id.kind == Port::Kind::collnet) {
        ends = join_group(id, sender);
    } else if (is_new) {
        ends.sender = add_end(sender, {End::Role::sender, receiver});
        ends.receiver = add_end(receiver, {End::Role::receiver, sender, ends.sender.index});
        m_ends[sender][ends.sender.index].peer_index = ends.receiver.index;
    }
    for (const auto [proxy, index] : {ends.sender, ends.receiver}) {
        End& end = m_ends[proxy][index];
        end.traffic_class = id.traffic_class;
        end.slot_bytes = std::max(end.slot_bytes, format.slot_bytes);
        end.has_flags = end.has_flags || format.protocol != Protocol::simple;
    }
}

}  // namespace hcasim::traces::nccl
