#include "traces/training/presets.h"

#include <array>

namespace hcasim::traces::training {

/// The sizes are those of each model's paper or published weights. GPT-3's paper gives its 13B a
/// width of 5,140, which its 40 heads of 128 show to be 5,120.
std::span<const Preset> presets() {
    static constexpr auto kPresets = std::to_array<Preset>({
        {"gpt3-13b", "", R"({
        "model_type": "gpt2", "n_layer": 40, "n_embd": 5120, "n_head": 40,
        "vocab_size": 50257, "n_positions": 2048})"},
        {"gpt3-175b", "gpt3", R"({
        "model_type": "gpt2", "n_layer": 96, "n_embd": 12288, "n_head": 96,
        "vocab_size": 50257, "n_positions": 2048})"},
        {"llama3-8b", "", R"({
        "model_type": "llama", "num_hidden_layers": 32, "hidden_size": 4096,
        "num_attention_heads": 32, "num_key_value_heads": 8, "intermediate_size": 14336,
        "vocab_size": 128256, "max_position_embeddings": 8192})"},
        {"llama3-70b", "", R"({
        "model_type": "llama", "num_hidden_layers": 80, "hidden_size": 8192,
        "num_attention_heads": 64, "num_key_value_heads": 8, "intermediate_size": 28672,
        "vocab_size": 128256, "max_position_embeddings": 8192})"},
        {"llama3-405b", "", R"({
        "model_type": "llama", "num_hidden_layers": 126, "hidden_size": 16384,
        "num_attention_heads": 128, "num_key_value_heads": 8, "intermediate_size": 53248,
        "vocab_size": 128256, "max_position_embeddings": 8192})"},
        {"mixtral-8x7b", "mixtral", R"({
        "model_type": "mixtral", "num_hidden_layers": 32, "hidden_size": 4096,
        "num_attention_heads": 32, "num_key_value_heads": 8, "intermediate_size": 14336,
        "vocab_size": 32000, "max_position_embeddings": 32768, "num_local_experts": 8,
        "num_experts_per_tok": 2})"},
        {"mixtral-8x22b", "", R"({
        "model_type": "mixtral", "num_hidden_layers": 56, "hidden_size": 6144,
        "num_attention_heads": 48, "num_key_value_heads": 8, "intermediate_size": 16384,
        "vocab_size": 32768, "max_position_embeddings": 65536, "num_local_experts": 8,
        "num_experts_per_tok": 2})"},
        {"deepseek-v3", "", R"({
        "model_type": "deepseek_v3", "num_hidden_layers": 61, "hidden_size": 7168,
        "num_attention_heads": 128, "q_lora_rank": 1536, "kv_lora_rank": 512,
        "qk_nope_head_dim": 128, "qk_rope_head_dim": 64, "v_head_dim": 128,
        "intermediate_size": 18432, "moe_intermediate_size": 2048, "n_routed_experts": 256,
        "n_shared_experts": 1, "num_experts_per_tok": 8, "first_k_dense_replace": 3,
        "num_nextn_predict_layers": 1, "vocab_size": 129280, "max_position_embeddings": 4096})"},
    });
    return kPresets;
}

}  // namespace hcasim::traces::training
