#include "traces/player/fast/feeder.h"

namespace hcasim::traces {
namespace {

constexpr std::uint32_t kPartBytes = 256 << 10;
/// More than a path's buffers hold before they signal congestion, and after.
constexpr std::uint64_t kBytesAhead = 2 << 20;
constexpr std::uint64_t kBytesAheadIfCongested = 16 << 20;

void drop_front(Endpoint::Post& request, std::uint32_t bytes) {
    request.address += bytes;
    request.remote_address += bytes;
    request.length -= bytes;
}

}  // namespace

void Feeder::post(const Endpoint::Post& request) {
    if (is_idle()) {
        m_track = m_stretches.add(*this);
    }
    m_waiting.push(request);
    feed();
}

void Feeder::feed() {
    const std::uint64_t most =
        std::max(m_ledger.is_congested() ? kBytesAheadIfCongested : kBytesAhead,
                 m_ledger.bytes_in_a_round_trip * 2);
    while (!m_waiting.empty() && m_handed - m_done < most) {
        Endpoint::Post part = m_waiting.front();
        if (part.length <= kPartBytes) {
            m_parts.push({part.length, m_waiting.take().id});
        } else {
            part.length = kPartBytes;
            part.opcode = HCA_WR_WRITE;
            drop_front(m_waiting.front(), kPartBytes);
            m_parts.push({part.length});
        }
        m_handed += part.length;
        part.id = m_id;
        m_links.post(m_connection, part);
    }
}

std::optional<std::uint64_t> Feeder::on_completion() {
    const Part part = m_parts.take();
    m_done += part.bytes;
    feed();
    if (is_idle()) {
        m_stretches.remove(m_track);
    } else if (part.ends) {
        m_stretches.disturb();
    } else {
        m_stretches.mark(m_track, static_cast<double>(m_done));
    }
    return part.ends;
}

double Feeder::cut(double wanted, bool for_real) {
    // The request that completes next must be the one that is cut.
    for (std::uint32_t index = m_parts.head(); index != m_parts.tail(); ++index) {
        if (m_parts.at(index).ends) {
            return 0;
        }
    }
    Endpoint::Post& request = m_waiting.front();
    const auto packets =
        static_cast<std::uint32_t>(std::clamp<double>(wanted, 0, request.length - 1)) / m_mtu;
    const std::uint32_t bytes = packets * m_mtu;
    if (for_real) {
        drop_front(request, bytes);
        const bool is_near = m_links.is_near(m_connection.peer);
        m_ledger.bytes_of_messages += bytes;
        m_ledger.traffic.add(is_near ? Traffic{.near_bytes = bytes}
                                     : Traffic{.far_bytes = bytes, .packets = packets});
    }
    return bytes;
}

}  // namespace hcasim::traces
