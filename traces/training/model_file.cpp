// Reads a model from the config.json that Hugging Face's transformers library saves.

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

#include "models/base/text.h"
#include "models/base/units.h"
#include "models/io/json_input.h"
#include "traces/training/model.h"
#include "traces/training/presets.h"

namespace hcasim::traces::training {
namespace {

using Keys = std::initializer_list<std::string_view>;

/// What a model_type says that its keys do not.
struct Family {
    std::string_view type;
    bool is_gated = true;
    /// Unless tie_word_embeddings is given.
    bool is_tied = false;
    bool learns_positions = false;
};

constexpr auto kFamilies = std::to_array<Family>({
    {"gpt2", false, true, true},
    {"gpt_bigcode", false, true, true},
    {"opt", false, true, true},
    {"bloom", false, true},
    {"falcon", false, true},
    {"mpt", false, true},
    {"starcoder2", false, true},
    {"gpt_neox", false},
    {"gptj", false},
    {"nemotron", false},
    {"phi", false},
    {"gemma", true, true},
    {"gemma2", true, true},
    {"gemma3_text", true, true},
    {"llama"},
    {"mistral"},
    {"mixtral"},
    {"olmo2"},
    {"olmoe"},
    {"phi3"},
    {"qwen2"},
    {"qwen2_moe"},
    {"qwen3"},
    {"qwen3_moe"},
    {"deepseek"},
    {"deepseek_v2"},
    {"deepseek_v3"},
    {"kimi_k2"},
    {"glm4_moe"},
    {"gpt_oss"},
    {"llama4_text"},
});

class ConfigReader {
public:
    ConfigReader(nlohmann::json json, std::string name) : m_json(std::move(json)) {
        m_model.name = std::move(name);
    }

    Model read() {
        if (!m_json.is_object()) {
            fail("a model's config is a JSON object");
        }
        if (m_json.contains("text_config") && m_json["text_config"].is_object()) {
            m_json = nlohmann::json(m_json["text_config"]);
            m_model.notes.emplace_back("only the language model is trained, as text_config has it");
        }
        refuse_other_kinds();
        m_model.layers = require({"num_hidden_layers", "n_layer", "n_layers", "num_layers"});
        m_model.hidden = require({"hidden_size", "n_embd", "n_embed", "d_model"});
        m_model.heads = require({"num_attention_heads", "n_head", "n_heads"});
        m_model.vocabulary = require({"vocab_size"});
        if (m_model.layers > kMostLayers) {
            fail(fmt::format("it has more than {} layers", with_commas(kMostLayers)));
        }
        const Family family = read_family();
        m_model.is_gated = family.is_gated;
        m_model.is_tied = flag("tie_word_embeddings", family.is_tied);
        m_model.has_dropout = has_dropout(family);
        read_lengths(family);
        read_attention();
        read_feedforward();
        return m_model;
    }

private:
    static constexpr std::uint32_t kMostLayers = 10'000;
    static constexpr std::uint32_t kMostExperts = 4096;
    static constexpr std::uint32_t kLargest = 1U << 27;

    [[noreturn]] void fail(std::string_view cause) const {
        throw InputError(fmt::format("{}: {}", m_model.name, cause));
    }

    /// Null if the key is absent, or its value is null.
    const nlohmann::json* value_of(std::string_view key) const {
        const auto found = m_json.find(key);
        return found == m_json.end() || found->is_null() ? nullptr : &*found;
    }

    /// The value of the first key that the file has, or 0.
    std::uint32_t size_of(Keys keys) const {
        for (const std::string_view key : keys) {
            if (const nlohmann::json* value = value_of(key)) {
                const double size = value->is_number() ? value->get<double>() : -1;
                if (size < 0 || size > kLargest || size != std::floor(size)) {
                    fail(fmt::format("{} must be a whole number up to {}", key,
                                     with_commas(kLargest)));
                }
                return static_cast<std::uint32_t>(size);
            }
        }
        return 0;
    }

    std::uint32_t size_or(Keys keys, std::uint32_t otherwise) const {
        const std::uint32_t size = size_of(keys);
        return size == 0 ? otherwise : size;
    }

    std::uint32_t require(Keys keys) const {
        const std::uint32_t size = size_of(keys);
        if (size == 0) {
            fail(fmt::format("a transformer's config gives {}, and this one does not",
                             *keys.begin()));
        }
        return size;
    }

    bool flag(std::string_view key, bool otherwise) const {
        const nlohmann::json* value = value_of(key);
        if (value != nullptr && !value->is_boolean()) {
            fail(fmt::format("{} must be true or false", key));
        }
        return value == nullptr ? otherwise : value->get<bool>();
    }

    std::string text_of(Keys keys) const {
        for (const std::string_view key : keys) {
            if (const nlohmann::json* value = value_of(key);
                value != nullptr && value->is_string()) {
                return lower_case(trimmed(value->get<std::string>()));
            }
        }
        return "";
    }

    void refuse_other_kinds() const {
        if (flag("is_encoder_decoder", false)) {
            fail("a model with an encoder is not modelled");
        }
        for (const auto& item : m_json.items()) {
            for (const std::string_view start : {"mamba_", "ssm_", "linear_num_", "state_size"}) {
                if (item.key().starts_with(start)) {
                    fail(fmt::format("{} shows layers without attention, which are not modelled",
                                     quote(item.key())));
                }
            }
        }
    }

    Family read_family() {
        const std::string type = text_of({"model_type"});
        const auto* const known = std::ranges::find(kFamilies, type, &Family::type);
        if (known != kFamilies.end()) {
            return *known;
        }
        const std::string activation = text_of({"hidden_act", "activation_function"});
        const bool is_gated = activation == "silu" || activation.ends_with("glu");
        m_model.notes.push_back(
            fmt::format("the model_type {} is not known, so its layers are taken to be like {}'s",
                        quote(type), is_gated ? "Llama" : "GPT-2"));
        return is_gated ? Family{} : kFamilies.front();
    }

    bool has_dropout(const Family& family) const {
        for (const std::string_view key : {"resid_pdrop", "hidden_dropout", "dropout"}) {
            if (const nlohmann::json* value = value_of(key);
                value != nullptr && value->is_number()) {
                return value->get<double>() > 0;
            }
        }
        return family.learns_positions;
    }

    /// A model for long contexts has most of its training on short ones.
    void read_lengths(const Family& family) {
        constexpr std::uint32_t kUsualMost = 8192;
        const std::uint32_t longest = size_or(
            {"max_position_embeddings", "n_positions", "n_ctx", "max_seq_len", "seq_length"}, 2048);
        m_model.positions = family.learns_positions ? longest : 0;
        m_model.sequence = std::min(longest, kUsualMost);
        if (const nlohmann::json* scaling = value_of("rope_scaling");
            scaling != nullptr && scaling->is_object()) {
            m_model.sequence = std::min(
                m_model.sequence, ConfigReader(*scaling, m_model.name)
                                      .size_or({"original_max_position_embeddings"}, longest));
        }
    }

    void read_attention() {
        const std::uint32_t heads = m_model.heads;
        const bool has_one = flag("multi_query", false) && !flag("new_decoder_architecture", false);
        m_model.kv_heads = has_one ? 1 : size_or({"num_key_value_heads", "num_kv_heads"}, heads);
        if (heads % m_model.kv_heads != 0) {
            fail(fmt::format("its {} heads cannot share {} for keys and values", heads,
                             m_model.kv_heads));
        }
        m_model.key_size = size_or({"head_dim"}, std::max(m_model.hidden / heads, 1U));
        m_model.value_size = m_model.key_size;
        if (const std::uint32_t kv_rank = size_of({"kv_lora_rank"}); kv_rank > 0) {
            m_model.latent = {size_of({"q_lora_rank"}), kv_rank, size_of({"qk_rope_head_dim"})};
            m_model.key_size = require({"qk_nope_head_dim"}) + m_model.latent->rope_size;
            m_model.value_size = require({"v_head_dim"});
        }
        const std::uint32_t window =
            flag("use_sliding_window", true) ? size_of({"sliding_window"}) : 0;
        const bool is_in_some =
            text_of({"model_type"}).starts_with("gemma") || value_of("layer_types") != nullptr;
        m_model.window = is_in_some ? 0 : window;
        if (is_in_some && window > 0) {
            m_model.notes.emplace_back(
                "every layer attends to the whole sequence, though some may have a sliding window");
        }
    }

    void read_feedforward() {
        const Keys widths{"intermediate_size", "n_inner", "ffn_dim", "ffn_hidden_size"};
        m_model.feedforward =
            m_model.is_gated ? require(widths) : size_or(widths, 4 * m_model.hidden);
        if (size_of({"num_nextn_predict_layers"}) > 0) {
            m_model.notes.emplace_back("the module that predicts further tokens is left out");
        }
        Model::Experts& experts = m_model.experts;
        experts.count = size_of({"n_routed_experts", "num_local_experts", "num_experts"});
        if (experts.count == 0) {
            return;
        }
        if (experts.count > kMostExperts) {
            fail(fmt::format("a layer has more than {} experts", with_commas(kMostExperts)));
        }
        experts.active = require({"num_experts_per_tok", "experts_per_token"});
        if (experts.active > experts.count) {
            fail(fmt::format("a token cannot go to {} of {} experts", experts.active,
                             experts.count));
        }
        experts.feedforward = size_or({"moe_intermediate_size"}, m_model.feedforward);
        m_model.feedforward = size_or({"intermediate_size_mlp"}, m_model.feedforward);
        const std::uint64_t shared =
            text_of({"model_type"}) == "llama4_text" ? 1 : size_of({"n_shared_experts"});
        if (shared * experts.feedforward > kLargest) {
            fail("its shared experts are too wide");
        }
        experts.shared_feedforward =
            size_or({"shared_expert_intermediate_size"},
                    static_cast<std::uint32_t>(shared * experts.feedforward));
        const std::uint32_t step = size_or({"decoder_sparse_step", "interleave_moe_layer_step"}, 1);
        experts.period = size_or({"moe_layer_freq"}, step);
        experts.first_layer = size_of({"first_k_dense_replace"}) + step - 1;
    }

    nlohmann::json m_json;
    Model m_model;
};

/// In any letter case, and with or without its hyphens.
const Preset* find_preset(std::string_view name) {
    const auto letters_of = [](std::string_view word) {
        std::string letters = lower_case(word);
        std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_'; });
        return letters;
    };
    const std::string wanted = letters_of(name);
    for (const Preset& preset : presets()) {
        if (wanted == letters_of(preset.name) || (!wanted.empty() && wanted == preset.alias)) {
            return &preset;
        }
    }
    return nullptr;
}

std::filesystem::path config_at(const std::string& name) {
    std::error_code ignored;
    const std::filesystem::path path(name);
    return std::filesystem::is_directory(path, ignored) ? path / "config.json" : path;
}

bool has_config(const std::string& name) {
    std::error_code ignored;
    return std::filesystem::exists(config_at(name), ignored);
}

}  // namespace

Model load_model(const std::string& name) {
    if (has_config(name)) {
        TextFile file(config_at(name).string());
        return ConfigReader(read_json(file), file.name()).read();
    }
    if (const Preset* preset = find_preset(name)) {
        return ConfigReader(nlohmann::json::parse(preset->config), std::string(preset->name))
            .read();
    }
    std::vector<std::string> names;
    for (const Preset& preset : presets()) {
        names.emplace_back(preset.name);
    }
    throw InputError(fmt::format("{} is neither a config.json nor one of the presets {}{}",
                                 quote(name), fmt::join(names, ", "), suggestion(name, names)));
}

bool names_a_model(const std::string& name) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(name, ignored)) {
        return find_preset(name) != nullptr && !std::filesystem::exists(name, ignored);
    }
    if (std::filesystem::path(name).filename() == "config.json") {
        return true;
    }
    const TextFile file(name);
    const std::string_view text = trimmed(file.beginning());
    return text.starts_with('{') && text.find("\"vocab_size\"") != std::string_view::npos &&
           text.find("\"traceEvents\"") == std::string_view::npos;
}

}  // namespace hcasim::traces::training
