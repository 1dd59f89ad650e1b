#pragma once

#include <map>
#include <memory>
#include <vector>

#include "models/base/time.h"

namespace hcasim::traces {

/// Divides the time in which a rank computes nothing among the labels of what it waited for. Of
/// operations that overlap, only those count whose end let the next one start.
class Exposure {
public:
    /// The waits since the rank last computed, along one chain of dependencies.
    struct Chain {
        Time idle_since;
        Time end;
        std::map<std::uint16_t, Time> by_label;
    };
    using SharedChain = std::shared_ptr<const Chain>;

    explicit Exposure(std::size_t labels) : m_totals(labels) {}

    /// Notes that the rank's program starts.
    void start(Time now) { m_idle_since = now; }
    /// The chain that led to an operation, with that operation, which ends now.
    SharedChain extend(const SharedChain& chain, std::uint16_t label, Time now) const;
    /// `chain` led to the computation.
    void on_compute_start(const SharedChain& chain);
    void on_compute_end(Time now);
    /// For each of Graph::labels. `last` led to the end of the rank's last operation.
    std::vector<Time> totals(const SharedChain& last) const;

private:
    bool is_present(const SharedChain& chain) const {
        return m_computing == 0 && chain && chain->idle_since == m_idle_since;
    }

    std::vector<Time> m_totals;
    int m_computing = 0;
    Time m_idle_since;
};

}  // namespace hcasim::traces
