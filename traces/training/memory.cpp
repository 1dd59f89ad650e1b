#include "traces/training/memory.h"

#include <fmt/format.h>

#include <bit>
#include <numeric>

#include "traces/training/blocks.h"

namespace hcasim::traces::training {
namespace {

/// Adam has two moments and a copy of each weight, in FP32.
constexpr double kOptimizerBytes = 12;
constexpr double kWeightBytes = 2;

Footprint footprint_of_stage(const Model& model, const Plan& plan, std::uint32_t stage) {
    double whole = 0;
    double share = 0;
    double largest = 0;
    double working = 0;
    std::vector<double> kept(plan.interleave);
    for (std::uint32_t chunk = 0; chunk < plan.interleave; ++chunk) {
        for (const Block& block :
             blocks_of(model, plan, plan.schedule.place_of(stage, chunk), 0, 0)) {
            whole += block.weights + block.expert_weights;
            share +=
                block.weights / plan.replicas() + block.expert_weights / plan.expert_replicas();
            largest = std::max(largest, block.weights + block.expert_weights);
            working = std::max(working, block.working_bytes);
            kept[chunk] += block.kept_bytes;
        }
    }
    // Later microbatches only repeat what these hold.
    Schedule start = plan.schedule;
    start.microbatches = std::min(start.microbatches, 4 * plan.pp);
    double held = 0;
    double peak = 0;
    for (const Turn turn : start.turns_of(stage)) {
        held += turn.is_forward() ? kept[turn.chunk] : -kept[turn.chunk];
        peak = std::max(peak, held);
    }
    // What is shared out is whole for the block at work, and weights for the next too.
    return {kWeightBytes * (plan.zero >= 3 ? std::min(share + 2 * largest, whole) : whole),
            plan.gradient_bytes * (plan.zero >= 2 ? std::min(share + largest, whole) : whole),
            kOptimizerBytes * (plan.zero >= 1 ? share : whole), peak + working};
}

/// Leaves the plan with the last recomputation that it tried.
bool try_to_fit(const Model& model, Plan& plan) {
    const std::vector<Recompute> choices =
        plan.recompute == Recompute::automatic
            ? std::vector{Recompute::none, Recompute::selective, Recompute::full}
            : std::vector{plan.recompute};
    for (const Recompute choice : choices) {
        plan.recompute = choice;
        if (footprint_of(model, plan).total() <= static_cast<double>(plan.gpu.memory.count())) {
            return true;
        }
    }
    return false;
}

/// The options of the smallest replica that fits, or nothing.
std::string options_that_fit(const Model& model, const Plan& given) {
    constexpr std::uint32_t kMostTp = 8;
    constexpr std::uint32_t kMostStages = 64;
    TrainingOptions options = static_cast<const TrainingOptions&>(given);
    options.batch.reset();
    options.interleave = 1;
    options.sequence_parallel = true;
    options.recompute = Recompute::automatic;
    for (std::uint32_t size = 1; size <= std::min(given.ranks, kMostTp * kMostStages); size *= 2) {
        options.tp = std::min({size, kMostTp, 1U << std::countr_zero(model.heads)});
        options.pp = size / options.tp;
        options.ep = std::gcd(std::max(model.experts.count, 1U), given.ranks / size);
        try {
            if (Plan plan(model, options, given.ranks); try_to_fit(model, plan)) {
                return fmt::format("--tp {} --pp {} --ep {} --recompute {}", plan.tp, plan.pp,
                                   plan.ep,
                                   recompute_names()[static_cast<std::size_t>(plan.recompute)]);
            }
        } catch (const InputError&) {
            // This size does not divide, and a larger one may.
            continue;
        }
    }
    return "";
}

}  // namespace

Footprint footprint_of(const Model& model, const Plan& plan) {
    Plan even = plan;
    even.skew = 0;
    Footprint fullest;
    for (std::uint32_t stage = 0; stage < plan.pp; ++stage) {
        fullest = std::ranges::max(fullest, footprint_of_stage(model, even, stage), {},
                                   &Footprint::total);
    }
    return fullest;
}

void fit_in_memory(const Model& model, Plan& plan) {
    if (try_to_fit(model, plan)) {
        return;
    }
    const auto gib = [](double bytes) {
        return fmt::format("{:.1f} GiB", bytes / static_cast<double>(Bytes::gib(1).count()));
    };
    const Footprint footprint = footprint_of(model, plan);
    const std::string other = options_that_fit(model, plan);
    throw InputError(fmt::format(
        "{} does not fit the GPU's memory with --recompute {}: weights {} + gradients {} + "
        "optimizer {} + activations {} = {}, and it has {}. {}",
        model.name, recompute_names()[static_cast<std::size_t>(plan.recompute)],
        gib(footprint.weights), gib(footprint.gradients), gib(footprint.optimizer),
        gib(footprint.activations), gib(footprint.total()),
        gib(static_cast<double>(plan.gpu.memory.count())),
        other.empty() ? "Take more ranks, or --zero 3" : "It fits with " + other));
}

}  // namespace hcasim::traces::training
