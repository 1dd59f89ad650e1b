#include "testbenches/results/latency.h"

#include <array>

namespace hcasim::bench {
namespace {

/// How far off a percentile that is given may be.
constexpr double kTolerance = 0.2;

struct Percentile {
    std::string_view name;
    double share;
    /// The share of the messages that a shortcut may put on its other side.
    double slack;
};

constexpr auto kPercentiles = std::to_array<Percentile>(
    {{"p50", 0.5, 0.05}, {"p99", 0.99, 0.008}, {"p999", 0.999, 0.001}, {"max", 1, 0.001}});

bool can_vouch(const Histogram& latency, const FastResult& fast, Percentile wanted) {
    if (!fast.took_a_shortcut()) {
        return true;
    }
    // The last few messages are late for a burst or a stray mark, which flows do not have.
    if (fast.flow_bytes > 0 && wanted.share > 0.99) {
        return false;
    }
    // Queues can drift while a pace holds, so its few messages say little of the typical one.
    if (fast.skips > 0 && wanted.share <= 0.5) {
        return false;
    }
    const double own = latency.percentile(wanted.share).in_ns();
    const double below = latency.percentile(wanted.share - wanted.slack).in_ns();
    const double above = latency.percentile(std::min(wanted.share + wanted.slack, 1.0)).in_ns();
    const bool is_on_a_step = std::max(own - below, above - own) > kTolerance * own;
    return !fast.turns_on_chance && !is_on_a_step && fast.longest_wait.in_ns() <= kTolerance * own;
}

}  // namespace

std::vector<LatencyFigure> latency_figures(const Result& result) {
    const Histogram& latency = result.latency;
    std::vector<LatencyFigure> figures;
    for (const Percentile& own : kPercentiles) {
        if (latency.count() > 0 && (!result.fast || can_vouch(latency, *result.fast, own))) {
            figures.push_back(
                {own.name, own.share == 1 ? latency.max() : latency.percentile(own.share)});
        }
    }
    return figures;
}

bool lacks_latency_figures(const Result& result) {
    return result.latency.count() > 0 && latency_figures(result).size() < kPercentiles.size();
}

}  // namespace hcasim::bench
