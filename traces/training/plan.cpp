#include "traces/training/plan.h"

#include <fmt/format.h>

#include <limits>

namespace hcasim::traces::training {
namespace {

template <class... Values>
void demand(bool holds, fmt::format_string<Values...> cause, Values&&... values) {
    if (!holds) {
        throw InputError(fmt::format(cause, std::forward<Values>(values)...));
    }
}

}  // namespace

Plan::Plan(const Model& model, const TrainingOptions& options, std::uint32_t own_ranks)
    : TrainingOptions(options), ranks(own_ranks), layers(model.layers) {
    const std::uint64_t replica = std::uint64_t{tp} * cp * pp;
    demand(ranks % replica == 0,
           "one replica takes --tp {} x --cp {} x --pp {} = {} ranks, which does not divide {}", tp,
           cp, pp, replica, ranks);
    dp = static_cast<std::uint32_t>(ranks / replica);
    sequence = sequence.value_or(model.sequence);
    sequence_parallel = sequence_parallel && tp > 1;
    const bool has_fp8 = gpu.fp8_tflops > 0;
    demand(has_fp8 || precision != Precision::fp8, "--precision fp8: this GPU has no FP8");
    if (attention == Attention::automatic) {
        attention = model.positions > 0 && !has_fp8 ? Attention::plain : Attention::flash;
    }
    divide_model(model);
    divide_batch();
}

void Plan::divide_model(const Model& model) const {
    demand(model.heads % tp == 0, "--tp {} does not divide the {} heads of {}", tp, model.heads,
           model.name);
    demand(model.kv_heads % tp == 0 || tp % model.kv_heads == 0,
           "--tp {} neither divides the {} heads for keys and values, nor is a multiple", tp,
           model.kv_heads);
    demand(*sequence % cp == 0, "--cp {} does not divide a sequence of {} tokens", cp, *sequence);
    demand(pp > 1 || interleave == 1, "--interleave {} needs more than one stage: give --pp",
           interleave);
    demand(pp * interleave <= layers,
           "--pp {} x --interleave {} = {} chunks are more than the {} layers of {}", pp,
           interleave, pp * interleave, layers, model.name);
    if (model.experts.count == 0) {
        demand(ep == 1 && skew == 0, "{} has no experts, so it takes no --ep or --skew",
               model.name);
        return;
    }
    demand(model.experts.count % ep == 0, "--ep {} does not divide the {} experts of {}", ep,
           model.experts.count, model.name);
    demand(replicas() % ep == 0, "--ep {} does not divide {} ranks / (--tp {} x --pp {}) = {}", ep,
           ranks, tp, pp, replicas());
    demand(tp == 1 || sequence_parallel, "experts with --tp {} need --sequence-parallel on", tp);
}

void Plan::divide_batch() {
    constexpr std::uint64_t kUsualPerStage = 4;
    const std::uint64_t round = std::uint64_t{dp} * micro_batch;
    const std::uint64_t sequences = batch ? *batch : round * pp * kUsualPerStage;
    demand(sequences <= std::numeric_limits<std::uint32_t>::max(),
           "a batch of {} sequences is too large", sequences);
    demand(
        sequences % round == 0,
        "{} replicas x --micro-batch {} = {} sequences at a time, which does not divide --batch {}",
        dp, micro_batch, round, sequences);
    batch = static_cast<std::uint32_t>(sequences);
    schedule = {pp, interleave, static_cast<std::uint32_t>(sequences / round)};
    demand(interleave == 1 || schedule.microbatches % pp == 0,
           "--interleave needs --pp {} to divide the microbatches: --batch {} / ({} replicas x "
           "--micro-batch {}) = {}",
           pp, sequences, dp, micro_batch, schedule.microbatches);
}

/// The first and the last chunk have the embeddings, so they are the last to get a spare layer.
std::uint32_t Plan::first_layer_of(std::uint32_t place) const {
    const std::uint32_t chunks = pp * interleave;
    const std::uint32_t spare = layers % chunks;
    const std::uint32_t first_longer = spare + 1 == chunks ? 0 : 1;
    return place * (layers / chunks) +
           std::min(std::max(place, first_longer) - first_longer, spare);
}

}  // namespace hcasim::traces::training
