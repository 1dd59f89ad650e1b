#include <fmt/format.h>

#include "traces/tests/load_text.h"
#include "traces/training/memory.h"
#include "traces/training/step.h"

namespace hcasim::traces::training {
namespace {

using testing::HasSubstr;

Model model_of(const std::string& json) {
    const ScratchFolder folder;
    return load_model(folder.write("config.json", json));
}

std::string refusal_of_plan(const char* name, const TrainingOptions& options, std::uint32_t ranks) {
    return refusal_of([&] { graph_of(load_model(name), options, ranks, 1, 1); });
}

/// Such as "F0 B0", with the chunk after a dot if there are several.
std::string turns_text(const Schedule& schedule, std::uint32_t stage) {
    std::vector<std::string> words;
    for (const Turn turn : schedule.turns_of(stage)) {
        words.push_back(fmt::format("{}{}{}", turn.is_forward() ? 'F' : 'B', turn.microbatch,
                                    schedule.chunks > 1 ? fmt::format(".{}", turn.chunk) : ""));
    }
    return fmt::format("{}", fmt::join(words, " "));
}

TEST(Models, PresetsHaveTheirPublishedSizes) {
    const std::map<std::string, double> billions{{"gpt3-13b", 12.85},      {"GPT-3", 174.6},
                                                 {"llama3-8b", 8.03},      {"Llama-3-70B", 70.55},
                                                 {"llama3-405b", 405.85},  {"mixtral", 46.70},
                                                 {"mixtral-8x22b", 140.6}, {"deepseek-v3", 671.0}};
    for (const auto& [name, size] : billions) {
        EXPECT_NEAR(load_model(name).parameters() / 1e9, size, size / 1000) << name;
    }
    EXPECT_NEAR(load_model("mixtral").active_parameters(), 12.9e9, 0.05e9);
    EXPECT_NEAR(load_model("deepseek-v3").active_parameters(), 37e9, 0.6e9);
}

TEST(Models, ConfigsOfOtherFamiliesHaveTheirPublishedSizes) {
    const std::vector<std::pair<const char*, double>> configs{
        {R"({"model_type": "gpt2", "n_embd": 768, "n_head": 12, "n_layer": 12, "n_inner": null,
             "n_positions": 1024, "vocab_size": 50257})",
         124.4e6},
        {R"({"model_type": "gpt_neox", "hidden_size": 6144, "intermediate_size": 24576,
             "num_attention_heads": 64, "num_hidden_layers": 44, "vocab_size": 50432})",
         20.55e9},
        {R"({"model_type": "llama", "hidden_size": 2048, "intermediate_size": 8192, "head_dim": 64,
             "num_attention_heads": 32, "num_key_value_heads": 8, "num_hidden_layers": 16,
             "tie_word_embeddings": true, "vocab_size": 128256})",
         1.236e9},
        {R"({"model_type": "qwen3_moe", "hidden_size": 4096, "intermediate_size": 12288,
             "head_dim": 128, "num_attention_heads": 64, "num_key_value_heads": 4,
             "num_hidden_layers": 94, "moe_intermediate_size": 1536, "num_experts": 128,
             "num_experts_per_tok": 8, "decoder_sparse_step": 1, "vocab_size": 151936})",
         235.1e9},
        {R"({"model_type": "deepseek_v2", "hidden_size": 2048, "intermediate_size": 10944,
             "num_attention_heads": 16, "num_hidden_layers": 27, "q_lora_rank": null,
             "kv_lora_rank": 512, "qk_nope_head_dim": 128, "qk_rope_head_dim": 64,
             "v_head_dim": 128, "moe_intermediate_size": 1408, "n_routed_experts": 64,
             "n_shared_experts": 2, "num_experts_per_tok": 6, "first_k_dense_replace": 1,
             "vocab_size": 102400})",
         15.71e9}};
    for (const auto& [json, size] : configs) {
        EXPECT_NEAR(model_of(json).parameters(), size, size / 500) << json;
    }
}

TEST(Models, ARefusalNamesTheKey) {
    const auto refusal = [](const std::string& more) {
        return refusal_of(
            [&] { model_of(R"({"n_layer": 2, "n_head": 4, "vocab_size": 9)" + more + "}"); });
    };
    EXPECT_THAT(refusal(""), HasSubstr("config.json: a transformer's config gives hidden_size"));
    EXPECT_THAT(refusal(R"(, "n_embd": -8)"), HasSubstr("n_embd must be a whole number"));
    EXPECT_THAT(refusal(R"(, "n_embd": 8, "num_key_value_heads": 3)"), HasSubstr("cannot share 3"));
    EXPECT_THAT(refusal(R"(, "is_encoder_decoder": true)"), HasSubstr("an encoder"));
    EXPECT_THAT(refusal(R"(, "mamba_d_state": 16)"), HasSubstr("without attention"));
    EXPECT_THAT(refusal_of([] { load_model("llama3-7b"); }), HasSubstr("did you mean"));
}

// Figure 4 of Narayanan et al., "Efficient Large-Scale Language Model Training on GPU Clusters".
TEST(Schedules, AreMegatrons) {
    EXPECT_EQ(turns_text({4, 1, 6}, 0), "F0 F1 F2 F3 B0 F4 B1 F5 B2 B3 B4 B5");
    EXPECT_EQ(turns_text({4, 1, 3}, 3), "F0 B0 F1 B1 F2 B2");
    EXPECT_THAT(turns_text({4, 2, 8}, 0),
                testing::StartsWith(
                    "F0.0 F1.0 F2.0 F3.0 F0.1 F1.1 F2.1 F3.1 F4.0 F5.0 F6.0 B0.1 F7.0 B1.1"));
    EXPECT_THAT(turns_text({4, 2, 8}, 3),
                testing::StartsWith("F0.0 F1.0 F2.0 F3.0 F0.1 B0.1 F1.1 B1.1"));
}

TEST(Plans, TheEndsGetTheShortChunks) {
    const Plan plan(load_model("llama3-405b"), {.pp = 16}, 16);
    EXPECT_EQ(plan.first_layer_of(1), 7);
    EXPECT_EQ(plan.first_layer_of(15), 119);
    EXPECT_EQ(plan.first_layer_of(16), 126);
    EXPECT_EQ(Plan(load_model("llama3-8b"), {.pp = 3}, 3).first_layer_of(2), 22);
}

// Table 2 of Korthikanti et al., "Reducing Activation Recomputation in Large Transformer Models".
TEST(Plans, ActivationsTakeWhatMegatronsFormulasSay) {
    const Model model = load_model("gpt3");
    const auto bytes = [&model](Recompute recompute, bool sequence_parallel) {
        const TrainingOptions options{.tp = 8,
                                      .pp = 8,
                                      .recompute = recompute,
                                      .sequence_parallel = sequence_parallel,
                                      .attention = Attention::plain};
        return footprint_of(model, Plan(model, options, 64)).activations / (96.0 * 2048 * 12288);
    };
    const double scores = 5.0 * 96 * 2048 / 12288 / 8;
    EXPECT_NEAR(bytes(Recompute::none, false), 10 + 24.0 / 8 + scores, 0.01);
    EXPECT_NEAR(bytes(Recompute::none, true), 34.0 / 8 + scores, 0.01);
    // With the one layer that is being recomputed.
    EXPECT_NEAR(bytes(Recompute::selective, true), 34.0 / 8 + scores / 96, 0.01);
    EXPECT_NEAR(bytes(Recompute::full, false), 2 + (13 + scores) / 96, 0.01);
}

TEST(Plans, ARefusalHasTheArithmetic) {
    EXPECT_THAT(refusal_of_plan("llama3-70b", {.tp = 8, .pp = 3}, 64),
                HasSubstr("--tp 8 x --cp 1 x --pp 3 = 24 ranks, which does not divide 64"));
    EXPECT_THAT(refusal_of_plan("llama3-8b", {.tp = 3}, 6),
                HasSubstr("does not divide the 32 heads"));
    EXPECT_THAT(refusal_of_plan("llama3-8b", {.batch = 12}, 8),
                HasSubstr("does not divide --batch 12"));
    EXPECT_THAT(refusal_of_plan("llama3-8b", {.ep = 2}, 8), HasSubstr("has no experts"));
    EXPECT_THAT(refusal_of_plan("mixtral", {.tp = 4, .ep = 8}, 16), HasSubstr("= 4"));
    EXPECT_THAT(refusal_of_plan("llama3-8b", {.pp = 4, .interleave = 2, .batch = 6}, 4),
                HasSubstr("to divide the microbatches"));
    EXPECT_THAT(refusal_of_plan("llama3-8b", {.batch = 1U << 30}, 8), HasSubstr("operations"));
    // 70.55 billion weights of 2 bytes, and as many gradients of 4.
    EXPECT_THAT(refusal_of_plan("llama3-70b", {}, 64),
                testing::AllOf(HasSubstr("weights 131.4 GiB + gradients 262.8 GiB"),
                               HasSubstr("It fits with --tp 8")));
}

TEST(LayerTable, ALayerAfterACheckpointRepeatsTheForwardPassFromThere) {
    std::string text =
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 2 checkpoints: 2 0 1 "
        "checkpoint_initiates: 1 3\n4\n";
    for (const int ns : {1, 10, 100, 1000}) {
        text += fmt::format("a -1 {} NONE 0 0 NONE 0 0 NONE 0 0\n", ns);
    }
    const Graph graph = load_text(text, {.ranks = 2});
    Time total;
    for (const Operation& operation : graph.programs.at(0).operations()) {
        total += operation.duration;
    }
    EXPECT_EQ(total, Time::ns(1111 + 110));
}

}  // namespace
}  // namespace hcasim::traces::training
