#pragma once

#include <functional>

#include "fabric/routing/engines.h"
#include "models/base/time.h"

namespace hcasim::fabric {

/// One round of computing routes and installing them.
struct Sweep {
    Time started;
    Time finished;
    /// The number of subnet management packets sent in the sweep.
    std::uint64_t smps = 0;
    Engine engine = Engine::automatic;
};

/// What keeps the routes in step with the cables: InfiniBand's subnet manager, or Ethernet's
/// routing protocol.
class Rerouter {
public:
    using Listener = std::function<void(const Sweep&)>;

    virtual ~Rerouter() = default;

    /// Reports that the ports at `ends` have just gone down or come up. `up` says whether each
    /// cable works.
    virtual void on_change(const std::vector<CableEnd>& ends, const std::vector<bool>& up) = 0;
    /// The switch has lost its power, and so its tables.
    virtual void on_switch_failed(std::uint32_t /*node*/) {}
};

}  // namespace hcasim::fabric
