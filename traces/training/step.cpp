#include "traces/training/step.h"

#include <fmt/format.h>

#include "traces/training/memory.h"
#include "traces/training/stage.h"

namespace hcasim::traces::training {
namespace {

/// `variants` is how many programs each stage has.
void check_length(const Plan& plan, std::uint32_t variants, std::uint32_t steps) {
    constexpr double kOperationsOfALayer = 20;
    const double passes =
        static_cast<double>(plan.layers) * plan.schedule.microbatches * variants * steps;
    if (passes * kOperationsOfALayer > kMaxGeneratedOperations) {
        throw InputError(
            fmt::format("{} layers x {} microbatches x {} steps{} make more than {} operations",
                        plan.layers, plan.schedule.microbatches, steps,
                        variants > 1 ? fmt::format(" x {} loads of experts", variants) : "",
                        with_commas(kMaxGeneratedOperations)));
    }
}

Training facts_of(const Model& model, const Plan& plan, std::uint32_t steps) {
    const double tokens = static_cast<double>(*plan.batch) * *plan.sequence;
    return {
        .parameters = model.parameters(),
        .active_parameters = model.active_parameters(),
        .steps = steps,
        .tokens = tokens,
        .flops = tokens * model.flops_per_token(*plan.sequence),
        .peak_flops_per_s = plan.gpu.tflops * 1e12 * plan.ranks,
        .total_tokens = plan.tokens,
        .memory_bytes = footprint_of(model, plan).total(),
        .sizes = {{"tp", plan.tp},
                  {"cp", plan.cp},
                  {"dp", plan.dp},
                  {"pp", plan.pp},
                  {"ep", plan.ep},
                  {"interleave", plan.interleave},
                  {"batch", *plan.batch},
                  {"micro_batch", plan.micro_batch},
                  {"microbatches", plan.schedule.microbatches},
                  {"sequence", *plan.sequence},
                  {"zero", plan.zero}},
        .choices = {{"recompute", recompute_names()[static_cast<std::size_t>(plan.recompute)]},
                    {"attention", plan.attention == Attention::plain ? "plain" : "flash"},
                    {"precision", plan.precision == Precision::fp8 ? "fp8" : "bf16"}},
    };
}

}  // namespace

Graph graph_of(const Model& model, const TrainingOptions& options, std::uint32_t ranks,
               std::uint32_t steps, std::uint64_t seed) {
    Plan plan(model, options, ranks);
    const std::uint32_t variants = plan.skew > 0 ? plan.ep : 1;
    check_length(plan, variants, steps);
    fit_in_memory(model, plan);

    GraphBuilder builder(model.name);
    Graph& graph = builder.graph;
    graph.ranks = ranks;
    graph.notes = model.notes;
    if (!options.batch) {
        graph.notes.push_back(fmt::format(
            "the batch is taken to be {} sequences. Give yours with --batch, as it sets the "
            "network's share of a step",
            with_commas(*plan.batch)));
    }
    graph.training = facts_of(model, plan, steps);
    for (std::uint32_t stage = 0; stage < plan.pp; ++stage) {
        for (std::uint32_t position = 0; position < variants; ++position) {
            graph.programs.push_back(
                stage_program(model, plan, stage, position, steps, seed, builder));
        }
    }
    for (std::uint32_t rank = 0; rank < ranks; ++rank) {
        const std::uint32_t stage = rank / (ranks / plan.pp);
        graph.program_numbers.push_back(stage * variants + rank / plan.tp % variants);
    }
    return builder.finish(true);
}

}  // namespace hcasim::traces::training
