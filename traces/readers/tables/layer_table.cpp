#include "traces/readers/tables/layer_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>

#include "models/base/text.h"

namespace hcasim::traces {
namespace {

struct Strategy {
    std::string_view name;
    Parallelism parallelism;
};

constexpr std::string_view kCustomized = "hybrid_customized";
constexpr std::string_view kInference = "distributed_inference";
constexpr std::string_view kSimAi = "hybrid_transformer_fwd_in_bckwd";

constexpr auto kStrategies = std::to_array<Strategy>({
    {"data", Parallelism::flat},
    {"model", Parallelism::flat},
    {"micro", Parallelism::flat},
    {kInference, Parallelism::flat},
    {"hybrid_dlrm", Parallelism::flat},
    {"hybrid_dlrm_enhanced", Parallelism::flat},
    {"hybrid_data_model", Parallelism::model_first},
    {"hybrid_model_data", Parallelism::data_first},
    {"hybrid_transformer", Parallelism::model_first},
    {kSimAi, Parallelism::model_first},
    {kCustomized, Parallelism::flat},
});

const Strategy* find_strategy(std::string_view word) {
    for (const Strategy& strategy : kStrategies) {
        if (equal_ignoring_case(strategy.name, word)) {
            return &strategy;
        }
    }
    return nullptr;
}

class TableReader {
public:
    explicit TableReader(TextFile& file) : m_file(file) {}

    LayerTable read(std::optional<bool> is_simai) {
        m_table.origin = m_file.name();
        read_header(m_file.next_words());
        const Fields count = m_file.next_words();
        if (count.size() != 1) {
            m_file.fail("the header must be followed by a line with the number of layers");
        }
        const std::uint64_t layers = m_file.count(count[0], "the number of layers", kMostLayers);
        while (m_table.layers.size() < layers) {
            const Fields fields = m_file.next_words();
            if (fields.empty()) {
                m_file.fail(fmt::format("the file ends after {} of its {} layers: is it truncated?",
                                        m_table.layers.size(), layers));
            }
            m_table.layers.push_back(read_layer(fields));
        }
        Account& account = m_table.account;
        account.meet(2 + layers);
        account.use("headers", 2);
        account.use("layers", layers);
        while (!m_file.next_words().empty()) {
            account.meet();
            account.leave_out(fmt::format(
                "lines after the {} layers that the file announces are ignored", layers));
        }
        m_table.is_simai = is_simai ? *is_simai : m_table.is_simai || guess_simai();
        return std::move(m_table);
    }

private:
    using Fields = std::vector<std::string_view>;
    static constexpr std::uint64_t kMostLayers = 10'000'000;
    static constexpr std::uint64_t kMostValue = std::numeric_limits<std::uint64_t>::max();

    /// Both simulators have the other headers, but AICB gives all of a micro test's rows one name.
    bool guess_simai() {
        const std::vector<Layer>& layers = m_table.layers;
        const bool is_simai = std::ranges::all_of(layers, [](const Layer& layer) {
            return equal_ignoring_case(layer.name, "micro_test");
        });
        const auto gathers = [](const Layer& layer) {
            return layer.forward.collective == Collective::allgather ||
                   layer.input_gradient.collective == Collective::allgather ||
                   layer.weight_gradient.collective == Collective::allgather;
        };
        if (std::ranges::any_of(layers, gathers)) {
            m_table.notes.push_back(fmt::format(
                "an all-gather's size is read as {}. --format {} reads it the other way",
                is_simai ? "the whole buffer, as in SimAI" : "one rank's part, as in ASTRA-sim",
                is_simai ? "astra-sim-table" : "simai-table"));
        }
        return is_simai;
    }

    Strategy read_strategy(std::string_view word) const {
        const Strategy* strategy = find_strategy(word);
        if (strategy == nullptr) {
            m_file.fail(fmt::format("unknown parallelism strategy {}", quote(word)));
        }
        return *strategy;
    }

    void read_header(const Fields& first_line) {
        // Options come as "key: value", "key:value" and "key value".
        std::string text = fmt::format("{}", fmt::join(first_line, " "));
        std::replace(text.begin(), text.end(), ':', ' ');
        const Fields words = split_words(text);
        m_strategy = read_strategy(words.empty() ? "" : words[0]);
        m_table.header_line = m_file.line_number();
        m_table.is_simai = m_strategy.name == kSimAi;
        m_table.is_inference = m_strategy.name == kInference;

        std::size_t next = 1;
        const bool is_dlrm = m_strategy.name.starts_with("hybrid_dlrm");
        m_table.overlaps_steps = m_strategy.name == "hybrid_dlrm_enhanced";
        if (is_dlrm && words.size() > 1 && words[1][0] <= '9') {
            read_option("dlrm_last_bottom_layer", words[next++]);
        }
        while (next < words.size()) {
            if (next + 1 == words.size()) {
                m_file.fail(fmt::format("option {} has no value", quote(words[next])));
            }
            const std::uint64_t listed = read_option(words[next], words[next + 1]);
            next += 2;
            if (listed > words.size() - next) {
                m_file.fail(fmt::format("{} announces {} layers, and lists fewer",
                                        quote(words[next - 2]), listed));
            }
            const bool keeps = equal_ignoring_case(words[next - 2], "checkpoints");
            for (const std::string_view row : std::span(words).subspan(next, listed)) {
                (keeps ? m_table.checkpoints : m_table.recomputing)
                    .insert(m_file.count(row, "a layer's number", kMostLayers));
            }
            next += listed;
        }
        if (is_dlrm && !m_table.last_bottom_layer) {
            m_table.notes.emplace_back(
                "the header names no last bottom layer, so the embedding's all-to-all blocks");
        }
    }

    std::uint32_t read_size(std::string_view key, std::string_view value) const {
        const std::uint64_t size = m_file.count(value, key, kMaxRanks);
        if (size == 0) {
            m_file.fail(fmt::format("{} must be at least 1", key));
        }
        return static_cast<std::uint32_t>(size);
    }

    /// Returns how many more words belong to the option.
    std::uint64_t read_option(std::string_view name, std::string_view value) {
        const std::string key = lower_case(name);
        if (key == "model_parallel_npu_group") {
            m_table.model_parallel = read_size(name, value);
        } else if (key == "all_gpus") {
            m_table.ranks = read_size(name, value);
            m_table.is_simai = true;
        } else if (key == "pp") {
            m_table.pipeline_parallel = read_size(name, value);
        } else if (key == "ep" || key == "expert_parallel_npu_group") {
            m_table.expert_parallel = read_size(name, value);
        } else if (key == "checkpoints" || key == "checkpoint_initiates") {
            return m_file.count(value, name, kMostValue);
        } else if (key == "vpp") {
            m_table.chunks = static_cast<std::uint32_t>(m_file.count(value, name, kMostLayers));
        } else if (key == "mode") {
            m_table.is_inference = m_file.count(value, name, 1) == 1;
        } else if (key == "ga") {
            m_table.microbatches =
                static_cast<std::uint32_t>(m_file.count(value, name, kMostLayers));
        } else if (key == "pp_comm") {
            // SimAI's generator may write it with a fraction.
            m_table.pipeline_bytes =
                m_file.count(value.substr(0, value.find('.')), name, kMaxMessageBytes);
        } else if (key == "dlrm_last_bottom_layer" && m_strategy.name.starts_with("hybrid_dlrm")) {
            m_table.last_bottom_layer = m_file.count(value, "the last bottom layer", kMostLayers);
        } else {
            m_table.notes.push_back(fmt::format("option {} is unknown, and ignored", quote(name)));
        }
        return 0;
    }

    LayerPhase read_phase(std::span<const std::string_view> fields, std::string_view name) const {
        LayerPhase phase;
        phase.compute = m_file.duration(fields[0], fmt::format("the {} time", name), Time::ns(1));
        phase.bytes = m_file.count(fields[2], fmt::format("the {} size", name), kMaxMessageBytes);
        std::string operation = lower_case(fields[1]);
        if (operation == "none") {
            return phase;
        }
        if (operation.ends_with("_dp_ep")) {
            phase.scope = LayerPhase::Scope::expert_replicas;
        } else if (operation.ends_with("_ep")) {
            phase.scope = LayerPhase::Scope::experts;
        }
        if (phase.scope != LayerPhase::Scope::by_phase) {
            operation.resize(operation.size() -
                             (phase.scope == LayerPhase::Scope::experts ? 3 : 6));
        }
        try {
            phase.collective = static_cast<Collective>(choose(operation, collective_names()));
        } catch (const InputError& error) {
            m_file.fail(fmt::format("the {} collective: {}", name, error.what()));
        }
        return phase;
    }

    Layer read_layer(const Fields& fields) const {
        const bool customized = m_strategy.name == kCustomized;
        const std::size_t wanted = customized ? 13 : 12;
        if (fields.size() != wanted) {
            m_file.fail(fmt::format("a layer has {} fields, and this line has {}{}", wanted,
                                    fields.size(),
                                    fields.size() < wanted ? ": is the file truncated?" : ""));
        }
        const std::span<const std::string_view> row = fields;
        return {std::string(row[0]),
                read_phase(row.subspan(2), "forward"),
                read_phase(row.subspan(5), "input gradient"),
                read_phase(row.subspan(8), "weight gradient"),
                m_file.duration(row[11], "the update time", Time::ns(1)),
                (customized ? read_strategy(row[12]) : m_strategy).parallelism,
                m_file.line_number()};
    }

    TextFile& m_file;
    Strategy m_strategy{};
    LayerTable m_table;
};

}  // namespace

bool is_strategy(std::string_view word) {
    return find_strategy(word) != nullptr;
}

LayerTable read_layer_table(TextFile& file, std::optional<bool> is_simai) {
    LayerTable table = TableReader(file).read(is_simai);
    if (table.is_inference) {
        table.notes.emplace_back("the table is of inference, so it has no backward pass");
    }
    Time total;
    for (const Layer& layer : table.layers) {
        for (const Time part : {layer.forward.compute, layer.input_gradient.compute,
                                layer.weight_gradient.compute, layer.update}) {
            total += part;
            if (total > kMaxTraceTime) {
                file.fail_at(layer.line, "the layers compute for more than 30 days");
            }
        }
    }
    return table;
}

}  // namespace hcasim::traces
