#include "traces/readers/tables/training_step.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/text.h"
#include "traces/graph/builder.h"
#include "traces/training/pipeline.h"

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
        check_checkpoints();
        m_microbatches = {0, m_table.layers.size()};
        m_schedule.has_backward = !m_table.is_inference;
        if (m_table.pipeline_parallel > 1 && find_microbatches()) {
            m_schedule.stages = m_table.pipeline_parallel;
            find_chunks();
        }
        if (m_table.layers.size() * iterations > kMostLayerRuns / m_schedule.stages) {
            fail(m_table.header_line,
                 fmt::format("{} iterations of {} layers in {} stages are more than {} in all",
                             iterations, m_table.layers.size(), m_schedule.stages, kMostLayerRuns));
        }
        for (std::uint32_t stage = 0; stage < m_schedule.stages; ++stage) {
            add_program(stage, iterations);
        }
        for (std::uint32_t rank = 0; rank < m_ranks && m_schedule.stages > 1; ++rank) {
            graph.program_numbers.push_back(rank / (m_ranks / m_schedule.stages));
        }
        return m_builder.finish(true);
    }

private:
    static constexpr std::uint64_t kMostLayerRuns = 5'000'000;

    /// In rows.
    struct Microbatches {
        std::size_t first = 0;
        std::size_t length = 0;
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
        for (std::size_t index = 0; index < layers.size() && m_table.microbatches > 1; ++index) {
            const std::vector<std::size_t>& same = rows[layers[index].name];
            const std::size_t length = same.size() > 1 ? same[1] - same[0] : 0;
            const std::size_t end = index + length * same.size();
            if (same.size() == m_table.microbatches && end <= layers.size()) {
                m_microbatches = {index, length};
                m_schedule.microbatches = m_table.microbatches;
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

    void find_chunks() {
        const auto chunks = static_cast<std::uint32_t>(
            std::min<std::size_t>(m_table.chunks, m_microbatches.length));
        if (m_schedule.microbatches % m_schedule.stages == 0) {
            m_schedule.chunks = std::max(chunks, 1U);
        } else if (chunks > 1) {
            m_builder.graph.notes.push_back(fmt::format(
                "{} stages do not divide {} microbatches, so they are not interleaved as vpp says",
                m_schedule.stages, m_schedule.microbatches));
        }
    }

    void check_checkpoints() const {
        for (const std::size_t row : m_table.recomputing) {
            if (row >= m_table.layers.size() || m_table.checkpoints.empty() ||
                *m_table.checkpoints.begin() > row) {
                fail(m_table.header_line, fmt::format("checkpoint_initiates has layer {}, which is "
                                                      "none that follows a checkpoint",
                                                      row));
            }
        }
    }

    void add_program(std::uint32_t stage, std::uint32_t iterations) {
        m_program.emplace(m_table.origin);
        m_updates.assign(m_table.layers.size(), std::nullopt);
        for (std::uint32_t iteration = 0; iteration < iterations; ++iteration) {
            add_step(stage);
        }
        m_builder.graph.programs.push_back(m_program->finish());
    }

    /// The rows after the microbatches run once all have gone forward.
    void add_step(std::uint32_t stage) {
        const auto [first, length] = m_microbatches;
        const std::uint32_t count = m_schedule.microbatches;
        const Operation message{.index = m_builder.tag(0),
                                .line = m_table.header_line,
                                .bytes = m_table.pipeline_bytes};
        training::StageLinks links(m_schedule, stage, m_ranks, message, *m_program);
        add_rows(0, first, true);
        for (std::size_t number = 0; number < links.turns().size(); ++number) {
            const training::Turn turn = links.turns()[number];
            // Going backward, the table is read from its end.
            const std::size_t start =
                first +
                length * (turn.is_forward() ? turn.microbatch : count - 1 - turn.microbatch);
            links.receive(number);
            add_rows(start + length * turn.chunk / m_schedule.chunks,
                     start + length * (turn.chunk + 1) / m_schedule.chunks, turn.is_forward());
            links.send(number);
            if (turn == training::Turn{m_schedule.chunks - 1, count - 1}) {
                add_rows(first + length * count, m_table.layers.size(), true);
                add_rows(first + length * count, m_table.layers.size(), false);
            }
        }
        add_rows(0, first, false);
    }

    void add_rows(std::size_t first, std::size_t end, bool is_forward) {
        for (std::size_t index = first; index < end; ++index) {
            if (is_forward) {
                add_forward(index);
            } else if (!m_table.is_inference) {
                add_backward(first + end - 1 - index);
            }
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
        if (m_table.recomputing.contains(index)) {
            recompute_before(index);
        }
        add_blocking(m_table.layers[index], m_table.layers[index].input_gradient);
        add_weight_gradient(index);
    }

    void recompute_before(std::size_t end) {
        const std::size_t first = *std::prev(m_table.checkpoints.upper_bound(end));
        m_recomputed += end - first;
        if (m_recomputed > kMostLayerRuns) {
            fail(m_table.header_line,
                 fmt::format("more than {} layers are recomputed in all", kMostLayerRuns));
        }
        for (const Layer& layer : std::span(m_table.layers).subspan(first, end - first)) {
            add_blocking(layer, layer.forward);
        }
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
    training::Schedule m_schedule;
    std::uint64_t m_recomputed = 0;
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
