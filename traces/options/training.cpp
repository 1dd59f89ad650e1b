#include "traces/options/training.h"

#include "models/base/parameters.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {

const std::vector<std::string>& recompute_names() {
    static const std::vector<std::string> kNames{"auto", "none", "selective", "full"};
    return kNames;
}

void GpuOptions::declare(ParameterTable& table) {
    const Range<double> share{0.001, 1};
    table.add("gpu.tflops", tflops, {0.001, 1e9}, "The published peak in BF16, without sparsity");
    table.add("gpu.fp8_tflops", fp8_tflops, {0, 1e9}, "The same in FP8. 0 if it has no FP8");
    table.add("gpu.memory", memory, {Bytes::mib(1), Bytes{kMaxMessageBytes}},
              "What a plan must fit in");
    table.add("gpu.memory_gbs", memory_gbs, {0.001, 1e9}, "The published GB/s of its memory");
    table.add("gpu.matmul_efficiency", matmul_efficiency, share,
              "The share of the BF16 peak that the best matrix product reaches");
    table.add("gpu.fp8_efficiency", fp8_efficiency, share, "The same in FP8");
    table.add("gpu.sustained_share", sustained_share, share,
              "The share of that best which a training step's products reach. Fitted");
    table.add("gpu.attention_share", attention_share, share,
              "The share of a product's rate that fused attention reaches");
    table.add("gpu.memory_efficiency", memory_efficiency, share,
              "The share of the memory's rate that kernels reach. Fitted");
    table.add("gpu.kernel_gap", kernel_gap, {Time{}, Time::ms(100)},
              "What each kernel takes to start and to drain");
}

void TrainingOptions::declare(ParameterTable& table) {
    const Range<std::uint32_t> ranks{1, kMaxRanks};
    const Range<Time> times{Time::ns(1), Time::seconds(3600)};
    table.add("train.tp", tp, ranks, "Tensor parallelism: the GPUs that share each layer");
    table.add("train.pp", pp, ranks, "Pipeline parallelism: the number of stages");
    table.add("train.cp", cp, ranks, "Context parallelism: the GPUs that share each sequence");
    table.add("train.ep", ep, ranks, "Expert parallelism: the GPUs that share a layer's experts");
    table.add("train.interleave", interleave, {1, 1024}, "The runs of layers that each stage has");
    table.add(
        "train.batch", batch, {1, 1U << 30},
        "The sequences of one step. auto is four microbatches for each stage of each replica");
    table.add("train.micro_batch", micro_batch, {1, 1U << 20}, "The sequences of one microbatch");
    table.add("train.sequence", sequence, {1, 1U << 26},
              "The tokens of a sequence. auto is the model's, up to 8,192");
    table.add_choice("train.recompute", recompute, recompute_names(),
                     "What the backward pass computes again: attention alone, or whole layers. "
                     "auto is the least that fits the memory");
    table.add("train.sequence_parallel", sequence_parallel,
              "A tensor-parallel group also shares the work between its matrix products");
    table.add("train.tp_overlap", tp_overlap,
              "Tensor-parallel collectives run beside the computation that they border on");
    table.add("train.zero", zero, {0, 3},
              "What replicas share out: 1 the optimizer's state, 2 gradients too, and 3 weights "
              "too, as FSDP does");
    table.add_choice("train.attention", attention, {"auto", "plain", "flash"},
                     "Whether attention keeps its scores in memory, or is fused. auto is plain for "
                     "GPT-2's kind of model on a GPU without FP8, and otherwise flash");
    table.add_choice("train.precision", precision, {"bf16", "fp8"},
                     "Of the layers' matrix products. What is sent stays BF16");
    table.add("train.gradient_bytes", gradient_bytes, {2, 4, true},
              "Of one gradient, as it is kept and sent");
    table.add("train.bucket", bucket, {1, 4'000'000'000},
              "Layers' gradients are sent together until they have so many parameters");
    table.add("train.skew", skew, {0, 10},
              "The standard deviation of the tokens that an expert gets, over their mean");
    table.add("train.tokens", tokens, {1, 1e18}, "The tokens that the result gives the days for");
    table.add("train.layer_forward", layer_forward, times,
              "The measured time of one layer for one microbatch, without communication");
    table.add("train.layer_backward", layer_backward, times,
              "The same for its backward pass, without what is recomputed");
    table.add("train.optimizer", optimizer, times, "The measured time of the optimizer's step");
    gpu.declare(table);
}

}  // namespace hcasim::traces
