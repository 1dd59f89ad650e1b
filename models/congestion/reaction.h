#pragma once

#include <memory>
#include <optional>

#include "models/congestion/parameters.h"

namespace hcasim::congestion {

/// How one QP's sender reacts to congestion. It has no clock: its owner calls on_deadline().
class Reaction {
public:
    virtual ~Reaction() = default;

    virtual void on_notification(Time now) = 0;
    virtual void on_deadline(Time now) = 0;

    /// Empty while it holds nothing back.
    virtual std::optional<Rate> rate(Rate line_rate) const = 0;
    virtual Time next_deadline() const = 0;
};

/// Null if there is no congestion control. The parameters must outlive it.
std::unique_ptr<Reaction> make_reaction(const Parameters& parameters);

}  // namespace hcasim::congestion
