#include "traces/player/exposure.h"

#include <algorithm>

namespace hcasim::traces {
namespace {

void add_waits(const Exposure::Chain& chain, std::vector<Time>& totals) {
    for (const auto& [label, time] : chain.by_label) {
        totals[label - 1] += time;
    }
}

}  // namespace

Exposure::SharedChain Exposure::extend(const SharedChain& chain, std::uint16_t label,
                                       Time now) const {
    if (m_totals.empty() || m_computing > 0) {
        return nullptr;
    }
    const auto longer =
        std::make_shared<Chain>(is_present(chain) ? *chain : Chain{m_idle_since, m_idle_since});
    if (label != 0) {
        longer->by_label[label] += std::max(now, longer->end) - longer->end;
    }
    longer->end = now;
    return longer;
}

void Exposure::on_compute_start(const SharedChain& chain) {
    if (is_present(chain)) {
        add_waits(*chain, m_totals);
    }
    ++m_computing;
}

void Exposure::on_compute_end(Time now) {
    --m_computing;
    m_idle_since = now;
}

std::vector<Time> Exposure::totals(const SharedChain& last) const {
    std::vector<Time> all = m_totals;
    if (is_present(last)) {
        add_waits(*last, all);
    }
    return all;
}

}  // namespace hcasim::traces
