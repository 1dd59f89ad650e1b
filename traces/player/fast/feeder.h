#pragma once

#include "traces/player/fast/stretches.h"
#include "traces/player/network/links.h"

namespace hcasim::traces {

/// For --fast: hands one connection's WRITEs to the adapter in parts, a little ahead of the wire.
/// The parts' completions show the pace, and what has not been handed over can be left out.
class Feeder final : Course, Pinned {
public:
    /// Every part is posted with `id` as its work request's id.
    Feeder(Links& links, Connection connection, std::uint64_t id, std::uint32_t mtu,
           Stretches& stretches, Ledger& ledger)
        : m_links(links),
          m_connection(connection),
          m_id(id),
          m_mtu(mtu),
          m_stretches(stretches),
          m_ledger(ledger) {}

    bool is_idle() const { return m_parts.empty(); }
    void post(const Endpoint::Post& request);
    /// Call when the oldest part has completed. If that ends a request, returns the request's id.
    std::optional<std::uint64_t> on_completion();

private:
    struct Part {
        std::uint32_t bytes = 0;
        std::optional<std::uint64_t> ends;
    };

    double cut(double wanted, bool for_real) override;
    void feed();

    Links& m_links;
    Connection m_connection;
    std::uint64_t m_id;
    std::uint32_t m_mtu;
    Stretches& m_stretches;
    Ledger& m_ledger;
    Stretches::Id m_track = 0;
    /// What is left of each request that has not been handed over in full.
    Ring<Endpoint::Post> m_waiting;
    Ring<Part> m_parts;
    std::uint64_t m_handed = 0;
    std::uint64_t m_done = 0;
};

}  // namespace hcasim::traces
