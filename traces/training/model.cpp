#include "traces/training/model.h"

#include <algorithm>

namespace hcasim::traces::training {
namespace {

double size_of(const std::vector<Matrix>& matrices) {
    double total = 0;
    for (const Matrix& matrix : matrices) {
        total += matrix.size();
    }
    return total;
}

}  // namespace

/// With fewer heads for keys than GPUs, each GPU has a copy of one.
double Model::kv_size(std::uint32_t tp) const {
    return std::max(static_cast<double>(kv_heads) / tp, 1.0) * (key_size + value_size);
}

std::vector<Matrix> Model::attention_matrices(std::uint32_t tp) const {
    const double width = hidden;
    const double own_heads = static_cast<double>(heads) / tp;
    const Matrix output{own_heads * value_size, width};
    if (!latent) {
        return {{width, own_heads * key_size + kv_size(tp)}, output};
    }
    const double query_rank = latent->query_rank;
    const double kv_rank = latent->kv_rank;
    return {{width, (query_rank + kv_rank + latent->rope_size) / tp},
            {query_rank > 0 ? query_rank : width, own_heads * key_size},
            {kv_rank, own_heads * (key_size - latent->rope_size + value_size)},
            output};
}

std::vector<Matrix> Model::feedforward_matrices(std::uint32_t width, std::uint32_t tp) const {
    const double inner = static_cast<double>(width) / tp;
    const double outer = hidden;
    return {{outer, is_gated ? 2 * inner : inner}, {inner, outer}};
}

double Model::layer_parameters(std::uint32_t layer, std::uint32_t tp) const {
    const double norms = 2.0 * hidden;
    const double router = has_experts(layer) ? static_cast<double>(hidden) * experts.count : 0;
    const std::uint32_t width = has_experts(layer) ? experts.shared_feedforward : feedforward;
    return size_of(attention_matrices(tp)) + size_of(feedforward_matrices(width, tp)) + norms +
           router;
}

double Model::expert_parameters(std::uint32_t tp) const {
    return size_of(feedforward_matrices(experts.feedforward, tp));
}

double Model::embedding_parameters(std::uint32_t tp) const {
    return static_cast<double>(vocabulary) * hidden / tp;
}

double Model::parameters_with(std::uint32_t routed_experts) const {
    double total = embedding_parameters(1) * (is_tied ? 1 : 2) + (positions + 1.0) * hidden;
    for (std::uint32_t layer = 0; layer < layers; ++layer) {
        total += layer_parameters(layer, 1);
        total += has_experts(layer) ? routed_experts * expert_parameters(1) : 0;
    }
    return total;
}

double Model::flops_per_token(std::uint32_t tokens) const {
    const double looked_up =
        static_cast<double>(positions) * hidden + (is_tied ? 0 : embedding_parameters(1));
    const double seen = window == 0 ? tokens : std::min(tokens, window);
    const double attention = seen * layers * heads * (key_size + value_size);
    return 6 * (active_parameters() - looked_up + attention);
}

}  // namespace hcasim::traces::training
