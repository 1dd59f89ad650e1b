#include "traces/readers/tables/training_step.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/text.h"
#include "traces/graph/builder.h"

namespace hcasim::traces {
namespace {

class StepBuilder {
public:
    StepBuilder(const LayerTable& table, const TraceOptions& options)
        : m_table(table),
          m_ranks(options.ranks ? *options.ranks : table.ranks.value_or(0)),
          m_model(table.model_parallel ? table.model_parallel : options.model_parallel),
          m_builder(table.origin) {
        if (m_ranks == 0) {
            fail(table.header_line,
                 "this layer table does not say how many ranks run it: give --ranks N");
        }
        if (options.model_parallel && options.model_parallel != m_model) {
            fail(table.header_line,
                 fmt::format("the model-parallel group is {} here, but {} in trace.model_parallel",
                             *m_model, *options.model_parallel));
        }
        const std::uint64_t replica = std::uint64_t{m_model.value_or(1)} * table.pipeline_parallel;
        if (m_ranks % replica != 0) {
            fail(table.header_line,
                 fmt::format("{} ranks cannot be split into model-parallel groups of {} and {} "
                             "pipeline stages: --ranks must be a multiple of {}",
                             m_ranks, m_model.value_or(1), table.pipeline_parallel, replica));
        }
        m_data = static_cast<std::uint32_t>(m_ranks / replica);
    }

    Graph build(std::uint32_t iterations) {
        constexpr std::uint64_t kMostLayerRuns = 5'000'000;
        if (m_table.layers.size() * iterations > kMostLayerRuns) {
            fail(m_table.header_line,
                 fmt::format("{} iterations of {} layers are more than {} in all", iterations,
                             m_table.layers.size(), kMostLayerRuns));
        }
        if (m_table.last_bottom_layer >= m_table.layers.size()) {
            fail(m_table.header_line,
                 fmt::format(
                     "the last bottom layer is number {}, from 0, and the table has {} layers",
                     *m_table.last_bottom_layer, m_table.layers.size()));
        }
        Graph& graph = m_builder.graph;
        graph.ranks = m_ranks;
        graph.notes = m_table.notes;
        graph.account = m_table.account;
        for (const Layer& layer : m_table.layers) {
            graph.names[layer.line] = printable(layer.name);
        }
        if (m_table.ranks && m_table.ranks != m_ranks) {
            graph.notes.push_back(fmt::format("the table was written for {} ranks, and runs on {}",
                                              *m_table.ranks, m_ranks));
        }
        const std::uint32_t stages = m_table.pipeline_parallel;
        if (stages == 1 || !find_microbatches()) {
            add_program({}, iterations);
            return m_builder.finish(true);
        }
        add_program({.has_next = true}, iterations);
        add_program({.has_previous = true}, iterations);
        if (stages > 2) {
            add_program({true, true}, iterations);
        }
        for (std::uint32_t rank = 0; rank < m_ranks; ++rank) {
            const std::uint32_t stage = rank / (m_ranks / stages);
            const std::uint32_t later = stage == stages - 1 ? 1 : 2;
            graph.program_numbers.push_back(stage == 0 ? 0 : later);
        }
        return m_builder.finish(true);
    }

private:
    struct Stage {
        bool has_previous = false;
        bool has_next = false;
    };

    /// In rows.
    struct Microbatches {
        std::size_t first = 0;
        std::size_t length = 0;
        std::size_t end = 0;
    };

    [[noreturn]] void fail(std::uint32_t line, std::string_view cause) const {
        throw InputError(fmt::format("{}:{}: {}", m_table.origin, line, cause));
    }

    Group expert_group(const Layer& layer, LayerPhase::Scope scope) const {
        const std::uint32_t experts = m_table.expert_parallel;
        if (m_data % experts != 0) {
            fail(layer.line,
                 fmt::format("{} data-parallel replicas cannot be split into expert groups of {}",
                             m_data, experts));
        }
        const std::uint32_t model = m_model.value_or(1);
        return scope == LayerPhase::Scope::experts
                   ? Group{"ep", experts, model}
                   : Group{"dp_ep", m_data / experts, model * experts};
    }

    Group group_of(const Layer& layer, const LayerPhase& phase) const {
        if (phase.scope != LayerPhase::Scope::by_phase) {
            return expert_group(layer, phase.scope);
        }
        if (layer.parallelism == Parallelism::flat) {
            return {"all", m_ranks};
        }
        if (!m_model) {
            fail(layer.line,
                 "this layer is model- and data-parallel, but the table gives no "
                 "model_parallel_NPU_group: give --model-parallel N");
        }
        const bool shares_data = &phase == &layer.weight_gradient;
        if (layer.parallelism == Parallelism::model_first) {
            return shares_data ? Group{"dp", m_data, *m_model} : Group{"tp", *m_model};
        }
        return shares_data ? Group{"dp_inner", m_data} : Group{"tp_outer", *m_model, m_data};
    }

    /// The table lists its microbatches one after another, so the first name that comes once for
    /// each opens them. Gives whether stages pass anything on.
    bool find_microbatches() {
        const std::vector<Layer>& layers = m_table.layers;
        std::vector<std::string>& notes = m_builder.graph.notes;
        if (m_table.pipeline_bytes == 0) {
            notes.push_back(
                fmt::format("the table gives no pp_comm, so each of the {} pipeline "
                            "stages runs by itself",
                            m_table.pipeline_parallel));
            return false;
        }
        std::map<std::string_view, std::vector<std::size_t>> rows;
        for (std::size_t index = 0; index < layers.size(); ++index) {
            rows[layers[index].name].push_back(index);
        }
        m_microbatches = {0, layers.size(), layers.size()};
        for (std::size_t index = 0; index < layers.size() && m_table.microbatches > 1; ++index) {
            const std::vector<std::size_t>& same = rows[layers[index].name];
            const std::size_t length = same.size() > 1 ? same[1] - same[0] : 0;
            const std::size_t end = index + length * same.size();
            if (same.size() == m_table.microbatches && end <= layers.size()) {
                m_microbatches = {index, length, end};
                return true;
            }
        }
        if (m_table.microbatches > 1) {
            notes.push_back(
                fmt::format("no layer's name comes {} times, as ga says, so the table "
                            "passes through the pipeline stages as one microbatch",
                            m_table.microbatches));
        }
        return true;
    }

    void add_program(Stage stage, std::uint32_t iterations) {
        m_program.emplace(m_table.origin);
        m_updates.assign(m_table.layers.size(), std::nullopt);
        for (std::uint32_t iteration = 0; iteration < iterations; ++iteration) {
            for (std::size_t index = 0; index < m_table.layers.size(); ++index) {
                pass(stage, Kind::receive, index, false);
                add_forward(index);
                pass(stage, Kind::send, index, true);
            }
            for (std::size_t index = m_table.layers.size(); !m_table.is_inference && index-- > 0;) {
                pass(stage, Kind::receive, index, true);
                add_backward(index);
                pass(stage, Kind::send, index, false);
            }
        }
        m_builder.graph.programs.push_back(m_program->finish());
    }

    /// A microbatch's first layer borders on the previous stage, and its last on the next.
    void pass(Stage stage, Kind kind, std::size_t index, bool with_next) {
        const auto [first, length, end] = m_microbatches;
        if (!(with_next ? stage.has_next : stage.has_previous) || index < first || index >= end ||
            (index - first) % length != (with_next ? length - 1 : 0)) {
            return;
        }
        const std::uint32_t apart = m_ranks / m_table.pipeline_parallel;
        const Operation message{.kind = kind,
                                .peer = with_next ? apart : m_ranks - apart,
                                .index = m_builder.tag(0),
                                .line = m_table.layers[index].line,
                                .peer_is_relative = true,
                                .bytes = m_table.pipeline_bytes};
        if (kind == Kind::send) {
            m_program->beside(message);
        } else {
            m_program->then(message);
        }
    }

    Operation collective_of(const Layer& layer, const LayerPhase& phase) {
        const Group group = group_of(layer, phase);
        const bool is_part = phase.collective == Collective::allgather && !m_table.is_simai;
        const std::uint64_t bytes = is_part ? phase.bytes * group.size : phase.bytes;
        if (bytes > kMaxMessageBytes) {
            fail(layer.line,
                 fmt::format("the all-gather's result is more than {} bytes", kMaxMessageBytes));
        }
        return {.kind = Kind::collective,
                .collective = *phase.collective,
                .line = layer.line,
                .group = m_builder.group(group),
                .bytes = bytes};
    }

    void add_blocking(const Layer& layer, const LayerPhase& phase) {
        m_program->then({.line = layer.line, .duration = phase.compute});
        if (phase.collective) {
            m_program->then(collective_of(layer, phase));
        }
    }

    void add_forward(std::size_t index) {
        if (m_updates[index]) {
            m_program->await(*m_updates[index]);
        }
        const Layer& layer = m_table.layers[index];
        if (index == 0 && m_table.last_bottom_layer) {
            m_program->then({.line = layer.line, .duration = layer.forward.compute});
            start_embedding_exchange(layer.forward);
        } else {
            add_blocking(layer, layer.forward);
        }
        if (index == m_table.last_bottom_layer) {
            await_embedding_exchange();
        }
    }

    void add_backward(std::size_t index) {
        if (m_table.last_bottom_layer) {
            add_dlrm_backward(index);
            return;
        }
        add_blocking(m_table.layers[index], m_table.layers[index].input_gradient);
        add_weight_gradient(index);
    }

    /// The embedding's gradients are known once the top layers are done, and travel while the
    /// bottom layers compute.
    void add_dlrm_backward(std::size_t index) {
        const Layer& layer = m_table.layers[index];
        if (index == m_table.last_bottom_layer) {
            start_embedding_exchange(m_table.layers[0].input_gradient);
        }
        add_weight_gradient(index);
        if (index > 0) {
            add_blocking(layer, layer.input_gradient);
            return;
        }
        m_program->then({.line = layer.line, .duration = layer.input_gradient.compute});
        if (!m_table.overlaps_steps) {
            await_embedding_exchange();
        }
    }

    void start_embedding_exchange(const LayerPhase& phase) {
        m_embedding_exchange.reset();
        if (phase.collective) {
            m_embedding_exchange = m_program->beside(collective_of(m_table.layers[0], phase));
        }
    }

    void await_embedding_exchange() {
        if (m_embedding_exchange) {
            m_program->await(*m_embedding_exchange);
        }
    }

    void add_weight_gradient(std::size_t index) {
        const Layer& layer = m_table.layers[index];
        std::uint32_t gradient =
            m_program->then({.line = layer.line, .duration = layer.weight_gradient.compute});
        if (layer.weight_gradient.collective) {
            gradient = m_program->beside(collective_of(layer, layer.weight_gradient));
        }
        m_updates[index] = m_program->add({.line = layer.line, .duration = layer.update});
        m_program->depend({gradient, *m_updates[index]});
    }

    const LayerTable& m_table;
    std::uint32_t m_ranks;
    std::optional<std::uint32_t> m_model;
    std::uint32_t m_data = 1;
    Microbatches m_microbatches;
    GraphBuilder m_builder;
    std::optional<ProgramBuilder> m_program;
    std::optional<std::uint32_t> m_embedding_exchange;
    /// Each layer's newest weight update.
    std::vector<std::optional<std::uint32_t>> m_updates;
};

}  // namespace

Graph training_steps(const LayerTable& table, const TraceOptions& options) {
    return StepBuilder(table, options).build(options.iterations.value_or(1));
}

}  // namespace hcasim::traces
