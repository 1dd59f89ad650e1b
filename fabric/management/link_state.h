#pragma once

#include <deque>

#include "fabric/management/rerouter.h"
#include "fabric/network/network.h"

namespace hcasim::fabric {

/// Ethernet's link-state routing protocol, modelled only by its delays: the ends of a cable detect
/// a change, and each switch installs its new routes when the update has spread to it.
class LinkState final : public Rerouter, Pinned {
public:
    LinkState(Network& network, Listener listener);

    void on_change(const std::vector<CableEnd>& ends, const std::vector<bool>& up) override;

private:
    struct Round {
        Routes routes;
        Sweep sweep;
    };

    struct Update {
        std::uint32_t round;
        std::uint32_t node;
    };

    void install(Update update);

    Network& m_network;
    Listener m_listener;
    Event m_install;
    std::deque<Round> m_rounds;
    /// For each switch, one more than the index of the latest round that it has installed.
    std::vector<std::uint32_t> m_installed;
};

}  // namespace hcasim::fabric
