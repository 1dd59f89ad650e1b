#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

/// A layer has 589,824 weights in its matrices and 512 in its norms. A microbatch's hidden state
/// is 65,536 bytes.
constexpr const char* kSmallModel = R"({"model_type": "llama", "num_hidden_layers": 4,
    "hidden_size": 256, "num_attention_heads": 4, "num_key_value_heads": 2,
    "intermediate_size": 512, "vocab_size": 1024, "max_position_embeddings": 128)";
constexpr const char* kWithExperts = R"(, "num_local_experts": 8, "num_experts_per_tok": 2)";
constexpr std::uint64_t kState = 65'536;

class Train : public testing::Test {
protected:
    std::string model(const char* more = "") const {
        return m_folder.write("config.json", fmt::format("{}{}}}", kSmallModel, more));
    }

    Json train(const std::string& options, const char* more = "") const {
        return json_of(fmt::format("train {} {}", model(more), options));
    }

    Json bytes_of(const std::string& options, const char* more = "") const {
        return train(options, more)["training"]["bytes"];
    }

    ScratchFolder m_folder;
};

TEST_F(Train, EachKindOfParallelismSendsWhatIsWorkedOutByHand) {
    const Json run = train("--ranks 8 --tp 2 --pp 2 --batch 8 --payload");
    const Json& bytes = run["training"]["bytes"];
    // Eight collectives in a layer, and two at each end, for each of 8 microbatches.
    const std::uint64_t tp = kState * (4 * 8 + 4) * 8;
    const std::uint64_t pp = kState * 2 * 8;
    // Each rank sends half of its weights in 2 bytes, and half of their gradients in 4.
    const std::uint64_t dp = std::uint64_t{2 * (589'824 / 2 + 512) + 1024 * 256 / 2} * 3 * 8;
    EXPECT_EQ(bytes["tp"], tp);
    EXPECT_EQ(bytes["pp"], pp);
    EXPECT_EQ(bytes["dp"], dp);
    EXPECT_NEAR(run["bytes"], tp + pp + dp, 100);
    EXPECT_EQ(run["payload"]["mismatches"], 0);
}

TEST_F(Train, ZeroSendsMoreAsItSharesMore) {
    const std::uint64_t weights = 4 * 590'336 + 2 * 1024 * 256;
    const auto sent = [&](int stage) {
        return bytes_of(fmt::format("--ranks 2 --batch 6 --zero {}", stage))["dp"];
    };
    EXPECT_EQ(sent(0), weights * 2 * 4);
    EXPECT_EQ(sent(1), weights * (2 + 4));
    EXPECT_EQ(sent(2), weights * (2 + 3 * 4));
    EXPECT_EQ(sent(3), weights * 3 * (2 + 2 + 4));
}

TEST_F(Train, ContextAndExpertsSendWhatIsWorkedOutByHand) {
    // A sequence's keys and values are as large as its state. They go round three times.
    EXPECT_EQ(bytes_of("--ranks 2 --cp 2 --batch 1")["cp"], kState * 4 * 3);
    // Each token goes to two experts and back, both ways, and 3 in 4 of them leave their rank.
    const std::uint64_t sent = kState * 2 * 4 * 4 * 3;
    EXPECT_EQ(bytes_of("--ranks 4 --ep 4 --batch 4", kWithExperts)["ep"], sent);
    EXPECT_EQ(bytes_of("--ranks 4 --ep 4 --batch 4 --recompute full", kWithExperts)["ep"],
              sent * 3 / 2);
}

TEST_F(Train, ThePipelinesBubbleShrinksWithInterleaving) {
    const std::string line =
        "--ranks 2 --pp 2 --batch 4 --set train.layer_forward=100ms --set "
        "train.layer_backward=200ms "
        "--set train.optimizer=50ms --server h100 ";
    // A stage takes 600 ms for a microbatch, and the bubble is (stages - 1) / chunks of that.
    EXPECT_NEAR(time_ns(train(line)), (4 + 1) * 600e6 + 50e6, 2e6);
    const Json run = train(line + "--interleave 2");
    EXPECT_NEAR(time_ns(run), (4 + 0.5) * 600e6 + 50e6, 2e6);
    EXPECT_NEAR(time_ns(train(line + "--recompute full")), (4 + 1) * 800e6 + 50e6, 2e6);
    const Json& exposed = run["training"]["exposed_ns"];
    EXPECT_NEAR(exposed["pp"].get<double>() + exposed["sync"].get<double>(), 300e6, 2e6);
    EXPECT_TRUE(run["library"] == "nccl" && run["notes"].empty()) << run["notes"];
}

TEST_F(Train, GradientsTravelBesideTheBackwardPass) {
    const std::string line = "--ranks 2 --batch 2 --zero 0 --set train.layer_backward=1ms ";
    const auto exposed = [&](const std::string& bucket) {
        return train(line + bucket)["training"]["exposed_ns"]["dp"].get<double>();
    };
    // One bucket has 11.5 MB at 400 Gb/s. Of many, only the embedding's 1 MB is left at the end.
    EXPECT_GT(exposed(""), 230e3);
    EXPECT_LT(exposed("--set train.bucket=1" + kBareLink), 80e3);
}

TEST_F(Train, TheBuyersFiguresFollowFromTheStep) {
    const Json run = train("--ranks 2 --batch 4 --iters 3 --tokens 1e9");
    const Json& training = run["training"];
    const double tokens_per_s = 3 * 4 * 128 / (time_ns(run) / 1e9);
    const double flops = 6.0 * (4 * 590'336 + 1024 * 256 + 256) + 12.0 * 4 * 256 * 128;
    EXPECT_NEAR(training["tokens_per_s"], tokens_per_s, 1e-3);
    EXPECT_NEAR(training["mfu"], tokens_per_s * flops / (2 * 989e12), 1e-9);
    EXPECT_NEAR(training["days"], 1e9 / tokens_per_s / 86'400, 1e-9);
}

TEST_F(Train, ASkewIsSeededAndCostsTime) {
    const std::string line =
        "--ranks 8 --ep 8 --batch 8 --sequence 8192 --server h100 --set server.gpus=4 ";
    const double skewed = time_ns(train(line + "--skew 1", kWithExperts));
    EXPECT_GT(skewed, 1.1 * time_ns(train(line, kWithExperts)));
    EXPECT_EQ(skewed, time_ns(train(line + "--skew 1", kWithExperts)));
    EXPECT_NE(skewed, time_ns(train(line + "--skew 1 --seed 2", kWithExperts)));
}

TEST_F(Train, ASavedGraphReplaysInTheSameTime) {
    const std::string options =
        "--ranks 16 --tp 2 --pp 2 --ep 2 --cp 2 --interleave 2 --skew 0.5 --batch 4 --server h100";
    const std::string graph = m_folder.write("step.graph", "");
    ASSERT_EQ(
        hcasim(fmt::format("convert {} {} -o {}", model(kWithExperts), options, graph)).status, 0);
    EXPECT_EQ(time_ns(json_of("replay --server h100 " + graph)),
              time_ns(train(options, kWithExperts)));
}

TEST_F(Train, SettingsThatWouldDoNothingAreRefused) {
    expect_refusal("train llama3-8b", "needs --ranks");
    expect_refusal("train llama3-8b --ranks 8 --server a100 --precision fp8", "has no FP8");
    expect_refusal("collective allreduce --ranks 2 --size 1KB --set train.tp=2", "hcasim train");
    expect_refusal("convert " HCASIM_SOURCE_DIR "/traces/examples/two_stages.graph --tp 2",
                   "is for a model");
}

TEST_F(Train, ReusedOperationsGiveTheTimeOfThoseThatAreSent) {
    const std::string line =
        "--ranks 16 --tp 2 --pp 2 --ep 4 --batch 32 --sequence 8192 --micro-batch 2 --server h100 "
        "--set server.gpus=2 --topology leaf-spine:4,1,4 --rate 100G ";
    const Json full = train(line, kWithExperts);
    const Json fast = train(line + "--fast --set run.reuse_above=0", kWithExperts);
    EXPECT_GT(fast["fast"]["operations_reused"], 500);
    EXPECT_NEAR(time_ns(fast), time_ns(full), 0.05 * time_ns(full));
    EXPECT_EQ(fast["bytes"], full["bytes"]);
    EXPECT_EQ(fast["messages"], full["messages"]);
    EXPECT_EQ(fast["packets"]["data"], full["packets"]["data"]);
    EXPECT_FALSE(fast.contains("message_latency_ns"));
}

}  // namespace
}  // namespace hcasim::test
