// The connections between nodes, which are all made before a run. Both ends work out the same
// table, so that none has to be exchanged.
#pragma once

#include <map>
#include <vector>

#include "traces/libraries/nccl/routine.h"

namespace hcasim::traces::nccl {

/// Names a connection. Its data flows one way.
struct ConnectionId {
    // NOLINTNEXTLINE(readability-implicit-bool-conversion): the compiler's own comparison.
    auto operator<=>(const ConnectionId&) const = default;
    bool is_fan() const { return kind == Port::Kind::fan_in || kind == Port::Kind::fan_out; }

    std::uint32_t communicator = 0;
    std::uint32_t channel = 0;
    Port::Kind kind = Port::Kind::peer;
    /// Sends and receives have connections of their own, and so has NVLS.
    bool is_second = false;
    /// Ranks. A fan has its node in both, and CollNet its head's number and then its rank.
    std::uint32_t source = 0;
    std::uint32_t destination = 0;
    std::uint8_t traffic_class = 0;
};

/// One end of a connection between nodes, which a proxy serves.
struct End {
    enum class Role : std::uint8_t { sender, receiver, collnet };

    Role role = Role::sender;
    /// The rank of the other end's proxy, and that end's index there. CollNet has only the index,
    /// of its group.
    std::uint32_t peer = 0;
    std::uint32_t peer_index = 0;
    /// The longest slice that the connection will carry, and whether any has LL's or LL128's flags.
    std::uint32_t slot_bytes = 0;
    bool has_flags = false;
    std::uint8_t traffic_class = 0;
};

/// An end, by the rank whose proxy has it and its index there.
struct EndPlace {
    std::uint32_t proxy = 0;
    std::uint32_t index = 0;
};

/// The ends whose messages the fabric's switches add up.
struct CollNetGroup {
    std::vector<EndPlace> members;
    // The fabric's manager gives these: the address and QP that the members send to, and how many
    // bytes each may have under way.
    std::uint32_t address = 0;
    std::uint32_t qp = 0;
    std::uint64_t quota = 0;
};

class Connections {
public:
    struct Ends {
        EndPlace sender;
        EndPlace receiver;
    };

    explicit Connections(std::uint32_t ranks) : m_ends(ranks) {}

    /// Makes the connection if it is new. `sender` and `receiver` are the ranks of its proxies.
    void add(const ConnectionId& id, std::uint32_t sender, std::uint32_t receiver,
             const Format& format);

    const Ends& at(const ConnectionId& id) const { return m_connections.at(id); }
    const std::vector<End>& ends_of(std::uint32_t proxy) const { return m_ends[proxy]; }
    std::uint64_t end_count() const { return m_end_count; }
    std::vector<CollNetGroup>& groups() { return m_groups; }
    const std::vector<CollNetGroup>& groups() const { return m_groups; }

private:
    EndPlace add_end(std::uint32_t proxy, const End& end);
    Ends join_group(ConnectionId id, std::uint32_t proxy);

    std::map<ConnectionId, Ends> m_connections;
    std::vector<std::vector<End>> m_ends;
    std::uint64_t m_end_count = 0;
    std::map<ConnectionId, std::uint32_t> m_group_numbers;
    std::vector<CollNetGroup> m_groups;
};

}  // namespace hcasim::traces::nccl
