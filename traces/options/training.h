#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::traces {

/// A GPU, as far as the time of its computation follows from it. The defaults are an H100's, and
/// a server's preset gives the others.
struct GpuOptions {
    double tflops = 989;
    double fp8_tflops = 1979;
    Bytes memory = Bytes::gib(80);
    double memory_gbs = 3350;
    /// The best that was measured of any shape, in Stas Bekman's Machine Learning Engineering.
    double matmul_efficiency = 0.803;
    double fp8_efficiency = 0.709;
    /// FlashAttention-2's paper gives 50 to 73% of an A100's peak, where a product reaches 87%.
    double attention_share = 0.7;
    // Fitted to four steps on A100s. docs/training.md has them.
    double sustained_share = 0.99;
    double memory_efficiency = 0.83;
    /// Assumed.
    Time kernel_gap = Time::us(5);

    void declare(ParameterTable& table);
};

enum class Recompute : std::uint8_t { automatic, none, selective, full };
enum class Attention : std::uint8_t { automatic, plain, flash };
enum class Precision : std::uint8_t { bf16, fp8 };

/// How a model is to be trained.
struct TrainingOptions {
    std::uint32_t tp = 1;
    std::uint32_t pp = 1;
    std::uint32_t cp = 1;
    std::uint32_t ep = 1;
    std::uint32_t interleave = 1;
    std::optional<std::uint32_t> batch;
    std::uint32_t micro_batch = 1;
    std::optional<std::uint32_t> sequence;
    Recompute recompute = Recompute::automatic;
    bool sequence_parallel = true;
    bool tp_overlap = false;
    std::uint32_t zero = 1;
    Attention attention = Attention::automatic;
    Precision precision = Precision::bf16;
    std::uint32_t gradient_bytes = 4;
    /// Megatron-LM's default.
    std::uint32_t bucket = 40'000'000;
    double skew = 0;
    double tokens = 1e12;
    std::optional<Time> layer_forward;
    std::optional<Time> layer_backward;
    std::optional<Time> optimizer;
    GpuOptions gpu;

    void declare(ParameterTable& table);
};

const std::vector<std::string>& recompute_names();

}  // namespace hcasim::traces
