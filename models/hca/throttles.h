#pragma once

#include <unordered_map>

#include "models/congestion/reaction.h"
#include "models/hca/core.h"

namespace hcasim::hca {

/// Holds back the QPs that have been told of congestion, through the scheduler's rate limits.
class Throttles {
public:
    explicit Throttles(Core& core) : m_core(core) {}

    void on_notification(QueuePair& qp);

private:
    class Throttle : Pinned {
    public:
        Throttle(Core& core, QueuePair& qp);

        void on_notification();

    private:
        void on_deadline();
        void apply();

        Core& m_core;
        QueuePair& m_qp;
        /// The QP's when the reaction was made. A QP that is reset starts afresh.
        std::uint8_t m_epoch = 0;
        std::unique_ptr<congestion::Reaction> m_reaction;
        Timer m_timer;
    };

    Core& m_core;
    /// By QP number.
    std::unordered_map<std::uint32_t, Throttle> m_throttles;
};

}  // namespace hcasim::hca
