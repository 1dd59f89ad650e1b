#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "fabric/flows/trunk.h"
#include "fabric/network/network.h"

namespace hcasim::fabric {

/// What the switches look at to route a QP's packets.
struct FlowId {
    std::uint32_t source = 0;
    std::uint32_t destination = 0;
    std::uint16_t entropy = 0;
};

/// Finds the trunks that a QP's packets would take, by asking the switches as they are now.
class Trunks : Pinned {
public:
    explicit Trunks(Network& network);

    /// Empty if flows cannot stand for these packets, and then obstacle() says why.
    std::vector<Trunk*> path_of(const FlowId& id);
    const char* obstacle() const { return m_obstacle; }
    std::uint32_t ranks() const { return 2 * m_top + 1; }
    /// The share of a full packet's time on a cable that is payload.
    double payload_share() const { return m_payload_share; }

private:
    using Ports = std::vector<CableEnd>;

    void find_levels();
    std::uint32_t level_of(CableEnd end) const { return end.is_host() ? 0 : m_levels[end.node]; }
    const Cable& cable_at(CableEnd port) const;
    CableEnd peer_of(CableEnd port) const;
    Trunk* after(const Trunk& trunk, const wire::Packet& packet);
    Trunk* trunk_of(const Ports& ports);
    Trunk* make(const Ports& ports);
    bool add_port(CableEnd port, Trunk& trunk);
    void add_buffer(CableEnd port, Trunk& trunk);
    BufferPool* pool_of(const Ports& ports);
    Trunk* refuse(const char* obstacle);

    Network& m_network;
    const Plan& m_plan;
    bool m_spreads;
    double m_payload_share;
    /// Each switch's distance from the nearest host, and the greatest of those.
    std::vector<std::uint32_t> m_levels;
    std::uint32_t m_top = 0;
    std::deque<Trunk> m_trunks;
    std::unordered_map<const link::Port*, Trunk*> m_by_port;
    /// Where packets are spread: the trunk after each, towards each leaf.
    std::map<std::pair<const Trunk*, std::uint32_t>, Trunk*> m_towards;
    std::map<std::vector<std::uint32_t>, BufferPool> m_pools;
    const char* m_obstacle = "";
};

}  // namespace hcasim::fabric
