#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace hcasim::traces::training {

/// A matrix of weights, by the lengths of the vectors that go in and come out.
struct Matrix {
    double size() const { return in * out; }

    double in = 0;
    double out = 0;
};

/// A transformer that predicts the next token.
struct Model {
    /// Latent attention, which makes queries, keys and values from shorter vectors.
    struct Latent {
        /// 0 if queries come straight from the hidden state.
        std::uint32_t query_rank = 0;
        std::uint32_t kv_rank = 0;
        /// The part of a key that carries its position, and that all heads share.
        std::uint32_t rope_size = 0;
    };

    struct Experts {
        std::uint32_t count = 0;
        /// Those that each token goes to.
        std::uint32_t active = 0;
        std::uint32_t feedforward = 0;
        /// Of all the experts that every token goes to.
        std::uint32_t shared_feedforward = 0;
        /// The layers before this one are dense, and after it all but one in `period`.
        std::uint32_t first_layer = 0;
        std::uint32_t period = 1;
    };

    bool has_experts(std::uint32_t layer) const {
        return experts.count > 0 && layer >= experts.first_layer &&
               (layer - experts.first_layer) % experts.period == 0;
    }

    // Each gives the part of one GPU among `tp`.
    std::vector<Matrix> attention_matrices(std::uint32_t tp) const;
    std::vector<Matrix> feedforward_matrices(std::uint32_t width, std::uint32_t tp) const;
    /// The numbers in one token's keys and values.
    double kv_size(std::uint32_t tp) const;
    /// Without the experts that tokens are routed to.
    double layer_parameters(std::uint32_t layer, std::uint32_t tp) const;
    double expert_parameters(std::uint32_t tp) const;
    double embedding_parameters(std::uint32_t tp) const;

    /// Biases are left out. They are under 0.1% of a model.
    double parameters() const { return parameters_with(experts.count); }
    double active_parameters() const { return parameters_with(experts.active); }
    /// Forward and backward, counted as in PaLM's paper: attention covers the whole sequence.
    double flops_per_token(std::uint32_t tokens) const;

    std::string name;
    std::uint32_t layers = 0;
    std::uint32_t hidden = 0;
    std::uint32_t heads = 0;
    std::uint32_t kv_heads = 0;
    /// In one head: a query or a key, and a value.
    std::uint32_t key_size = 0;
    std::uint32_t value_size = 0;
    std::uint32_t feedforward = 0;
    std::uint32_t vocabulary = 0;
    std::uint32_t sequence = 0;
    /// The positions that have learnt embeddings, and the most tokens that one attends to, or 0.
    std::uint32_t positions = 0;
    std::uint32_t window = 0;
    bool is_gated = true;
    /// Whether the output's matrix is the embedding's.
    bool is_tied = false;
    bool has_dropout = false;
    std::optional<Latent> latent;
    Experts experts;
    /// Sentences for the user, on what was assumed.
    std::vector<std::string> notes;

private:
    double parameters_with(std::uint32_t routed_experts) const;
};

/// Takes a preset's name, a Hugging Face config.json, or its folder. Throws InputError.
Model load_model(const std::string& name);
/// Whether load_model() is meant by the name, and not a reader of traces. A folder is a trace's.
bool names_a_model(const std::string& name);

}  // namespace hcasim::traces::training
