#include "traces/training/kernels.h"

namespace hcasim::traces::training {

Kernels::Kernels(const Model& model, const Plan& plan)
    : m_model(model),
      m_plan(plan),
      m_gap(plan.gpu.kernel_gap.in_seconds()),
      m_bytes_per_s(plan.gpu.memory_gbs * 1e9 * plan.gpu.memory_efficiency) {}

double Kernels::flops_per_s(Precision precision) const {
    const GpuOptions& gpu = m_plan.gpu;
    const double best = precision == Precision::fp8 ? gpu.fp8_tflops * gpu.fp8_efficiency
                                                    : gpu.tflops * gpu.matmul_efficiency;
    return best * 1e12 * gpu.sustained_share;
}

/// Its operands are read and its result is written once, in BF16, and that is not hidden.
double Kernels::product(double rows, Matrix matrix, Precision precision, double count) const {
    const double numbers = rows * (matrix.in + matrix.out) + matrix.size();
    return count * 2 * rows * matrix.size() / flops_per_s(precision) + stream(count * 2 * numbers);
}

Cost Kernels::linear(double tokens, Matrix matrix, Precision precision, double count) const {
    const double once = product(tokens, matrix, precision, count);
    // The weights' gradient is added to the sum so far, in place of being written in BF16.
    const double adding = count * matrix.size() * (2 * m_plan.gradient_bytes - 2) / m_bytes_per_s;
    const Cost cost{once, 2 * once + adding};
    if (precision == Precision::bf16) {
        return cost;
    }
    // The input and the output's gradient are each cast, to FP8 and to its transpose.
    return cost + elementwise(count * tokens, 4 * matrix.in, 4 * matrix.out);
}

double Kernels::scores() const {
    return m_plan.own_tokens() * *m_plan.sequence * m_model.heads / m_plan.tp;
}

Cost Kernels::attention() const {
    const double length = *m_plan.sequence;
    const double heads = static_cast<double>(m_model.heads) / m_plan.tp;
    const double key = m_model.key_size;
    const double value = m_model.value_size;
    if (m_plan.attention == Attention::plain) {
        const double count = heads * m_plan.micro_batch;
        const double queries = length / m_plan.cp;
        const double products = product(queries, {key, length}, Precision::bf16, count) +
                                product(queries, {length, value}, Precision::bf16, count);
        const Cost softmax = elementwise(scores(), 4, 6);
        const Cost dropout = m_model.has_dropout ? elementwise(scores(), 5, 5) : Cost{};
        return Cost{products, 2 * products} + softmax + dropout;
    }
    // It skips what is masked, and its backward pass works the scores out again.
    const double window = m_model.window == 0 ? length : std::min<double>(m_model.window, length);
    const double pairs = m_plan.own_tokens() * heads * (window - window * window / (2 * length));
    const double rate = flops_per_s(Precision::bf16) * m_plan.gpu.attention_share;
    return {m_gap + 2 * pairs * (key + value) / rate,
            m_gap + 2 * pairs * (3 * key + 2 * value) / rate};
}

}  // namespace hcasim::traces::training
