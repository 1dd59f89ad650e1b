#pragma once

#include <unordered_map>

#include "models/base/pinned.h"
#include "traces/libraries/nccl/connections.h"
#include "traces/libraries/nccl/order.h"
#include "traces/libraries/nccl/plan.h"

namespace hcasim::traces::nccl {

/// A routine's use of one GPU's scale-up link, in one direction.
struct Load {
    std::uint32_t rank = 0;
    bool is_outward = false;
    /// The link's bytes for each byte of a slice.
    double share = 1;
};

/// Where one port of a routine leads.
struct Route {
    ConnectionId id;
    /// Set if a proxy serves the connection.
    bool is_far = false;
    /// Set if that proxy is another GPU's, which this one writes to over the scale-up network.
    bool is_relayed = false;
    std::vector<Load> loads;
    /// How many times the routine's threads load or store each byte for this port.
    std::uint32_t copies = 1;
};

/// All that NCCL works out for a job before it runs.
class Planner : Pinned {
public:
    /// `hosts` gives each rank's host. Throws InputError.
    Planner(const Graph& graph, std::vector<std::uint32_t> hosts, Communicators& communicators,
            System system, std::uint64_t eager_limit);

    const System& system() const { return m_system; }
    const Order& order() const { return m_order; }
    Connections& connections() { return m_connections; }
    const Connections& connections() const { return m_connections; }
    /// The number of one of an end's QPs. They start at `first_qp`, in every host.
    std::uint32_t qp_number(std::uint32_t end, std::uint32_t qp) const {
        return first_qp + end * m_system.options.variables.qps + qp;
    }
    std::uint32_t host_of(std::uint32_t rank) const { return m_hosts[rank]; }
    /// Sentences for the user, on what NCCL could not do as it was asked.
    const std::vector<std::string>& notes() const { return m_notes; }
    /// Whether NCCL_ALGO names an algorithm that none of the job's collectives has.
    bool lacks_algo() const { return m_ignores_algo && !m_heeds_algo; }

    Plan plan_of(const Operation& collective, std::uint32_t rank);
    /// A message is taken to go through a communicator of its two ranks, as PyTorch's do.
    Plan plan_of(Order::Pair pair, const Message& message);
    /// Where each of a routine's outward ports leads, or each of its inward ones.
    std::vector<Route> routes_of(const Plan& plan, std::uint32_t rank, const Routine& routine,
                                 bool is_outward) const;

    std::uint32_t first_qp = 0;

private:
    const Layout& layout_of(const Communicator& members);
    void connect_collectives(std::uint32_t rank);
    void connect(const Plan& plan, std::uint32_t rank);
    Route route_of(const Plan& plan, std::uint32_t rank, const Routine& routine, const Port& port,
                   bool is_outward) const;
    std::uint32_t proxy_of(std::uint32_t rank) const;
    std::uint32_t sender_for(const Plan& plan, std::uint32_t source,
                             std::uint32_t destination) const;

    const Graph& m_graph;
    std::vector<std::uint32_t> m_hosts;
    std::unordered_map<std::uint32_t, std::uint32_t> m_ranks_by_host;
    Communicators& m_communicators;
    System m_system;
    Order m_order;
    std::map<Order::Pair, Communicator> m_pairs;
    std::map<const Communicator*, Layout> m_layouts;
    Connections m_connections;
    std::vector<std::string> m_notes;
    /// Whether some collective has an algorithm that NCCL_ALGO allows, and whether some has none.
    bool m_heeds_algo = false;
    bool m_ignores_algo = false;
};

}  // namespace hcasim::traces::nccl
