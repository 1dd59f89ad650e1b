#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "models/base/units.h"

namespace hcasim::hca {

/// A QP, as an arbiter sees it. It outlives the arbiter's use of it.
struct Contender {
    const std::uint32_t number;
    /// As software set them. The weight is at least 1.
    std::uint8_t weight = 1;
    std::uint8_t priority = 0;
    std::uint8_t lane = 0;
    /// The arbiter's own note on this QP. It starts at 0.
    std::uint64_t note = 0;
    /// Under a rate limit, when its next turn may be.
    Time next_turn;
    std::optional<Rate> rate_limit;
};

/// Chooses whose turn it is, among the QPs of one lane that have work and are within their rate.
class Arbiter {
public:
    virtual ~Arbiter() = default;

    /// The QP wants one turn. It is not added again until that turn is over.
    virtual void add(Contender& qp) = 0;
    /// Removes one of those that were added. There is at least one.
    virtual Contender& take() = 0;
    /// The QP's turn is over, and put this many bytes on their way to the cable.
    virtual void charge(Contender& /*qp*/, std::uint32_t /*bytes*/) {}
};

using ArbiterFactory = std::function<std::unique_ptr<Arbiter>()>;

enum class Arbitration : std::uint8_t { round_robin, weighted, priority };

std::unique_ptr<Arbiter> make_arbiter(Arbitration kind);

}  // namespace hcasim::hca
