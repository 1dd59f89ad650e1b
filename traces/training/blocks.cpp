#include "traces/training/blocks.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "models/base/distributions.h"

namespace hcasim::traces::training {
namespace {

using Timing = Exchange::Timing;

/// Makes a block's two passes at once. The backward pass is the forward one's mirror.
class BlockMaker {
public:
    BlockMaker(const Model& model, const Plan& plan)
        : m_model(model),
          m_plan(plan),
          m_kernels(model, plan),
          m_tokens(plan.own_tokens()),
          m_state(m_tokens * model.hidden),
          m_own_state(m_state / (plan.sequence_parallel ? plan.tp : 1)) {}

    Block embedding() {
        compute(m_kernels.elementwise(m_state, 4, 6));
        leave_tensor_parallelism(2 * m_state);
        m_block.weights = m_model.embedding_parameters(m_plan.tp) +
                          static_cast<double>(m_model.positions) * m_model.hidden;
        return finish();
    }

    Block output() {
        const Matrix matrix{static_cast<double>(m_model.hidden),
                            static_cast<double>(m_model.vocabulary) / m_plan.tp};
        normalise();
        enter_tensor_parallelism(2 * m_state);
        compute(m_kernels.linear(m_tokens, matrix, Precision::bf16));
        // The loss takes several passes over the logits, in FP32.
        compute(m_kernels.elementwise(m_tokens * matrix.out, 30, 14));
        m_block.working_bytes = 6 * m_tokens * matrix.out;
        m_block.weights = m_model.is_tied && m_plan.pp == 1 ? 0 : matrix.size();
        return finish();
    }

    /// `load` is this GPU's among its expert group. Nothing is recomputed yet.
    Block layer(std::uint32_t number, double load) {
        attend();
        normalise();
        const bool has_experts = m_model.has_experts(number);
        if (has_experts) {
            route(load);
        }
        const std::uint32_t width =
            has_experts ? m_model.experts.shared_feedforward : m_model.feedforward;
        if (width > 0) {
            feed_forward(width, m_tokens, 1);
        }
        add_residual();
        m_block.weights = m_model.layer_parameters(number, m_plan.tp);
        return finish();
    }

    /// A layer's input.
    double input_bytes() const { return 2 * m_own_state; }

private:
    void compute(Cost cost) {
        m_block.forward.push_back({cost.forward});
        m_block.backward.push_back({cost.backward});
    }

    Block finish() {
        std::ranges::reverse(m_block.backward);
        return std::exchange(m_block, {});
    }

    Work tensor_exchange(Collective collective, double bytes, Timing timing) const {
        return {0, Exchange{Axis::tp, collective, bytes,
                            m_plan.tp_overlap ? timing : Timing::blocking}};
    }

    void enter_tensor_parallelism(double bytes) {
        if (m_plan.sequence_parallel) {
            m_block.forward.push_back(
                tensor_exchange(Collective::allgather, bytes, Timing::with_next));
        }
        const Collective sum =
            m_plan.sequence_parallel ? Collective::reducescatter : Collective::allreduce;
        m_block.backward.push_back(tensor_exchange(sum, bytes, Timing::with_previous));
    }

    void leave_tensor_parallelism(double bytes) {
        if (m_plan.sequence_parallel) {
            m_block.forward.push_back(
                tensor_exchange(Collective::reducescatter, bytes, Timing::with_previous));
            m_block.backward.push_back(
                tensor_exchange(Collective::allgather, bytes, Timing::with_next));
        } else {
            m_block.forward.push_back(
                tensor_exchange(Collective::allreduce, bytes, Timing::blocking));
        }
    }

    /// Its input and its output are both kept.
    void normalise() {
        compute(m_kernels.elementwise(m_own_state, 4, 10));
        m_block.kept_bytes += 4 * m_own_state;
    }

    void add_residual() {
        const double mask = m_model.has_dropout ? 1 : 0;
        compute(m_kernels.elementwise(m_own_state, 6 + mask, 6 + 5 * mask));
        m_block.kept_bytes += mask * m_own_state;
    }

    void attend() {
        const std::vector<Matrix> matrices = m_model.attention_matrices(m_plan.tp);
        const double queries = m_tokens * m_model.heads / m_plan.tp * m_model.key_size;
        const double keys_and_values = m_tokens * m_model.kv_size(m_plan.tp);
        normalise();
        enter_tensor_parallelism(2 * m_state);
        for (const Matrix matrix : std::span(matrices).first(matrices.size() - 1)) {
            compute(m_kernels.linear(m_tokens, matrix, m_plan.precision));
        }
        // The heads are copied apart, and turned by their positions on the way.
        compute(m_kernels.elementwise(queries + keys_and_values, 4, 4));
        attend_to_context(2 * keys_and_values * m_plan.cp);
        compute(m_kernels.linear(m_tokens, matrices.back(), m_plan.precision));
        m_block.kept_bytes += 2 * (queries + keys_and_values + m_tokens * matrices.back().in);
        leave_tensor_parallelism(2 * m_state);
        add_residual();
    }

    /// Keys and values go round while attention runs. Going backward, so do their gradients.
    void attend_to_context(double bytes) {
        Cost cost = m_kernels.attention();
        if (m_plan.recompute == Recompute::selective) {
            cost.backward += cost.forward;
        }
        if (m_plan.attention == Attention::plain) {
            const double scores = m_kernels.scores() * (m_model.has_dropout ? 5 : 2);
            (m_plan.recompute == Recompute::selective ? m_block.working_bytes
                                                      : m_block.kept_bytes) += scores;
        }
        const Work gather{0, Exchange{Axis::cp, Collective::allgather, bytes, Timing::with_next}};
        m_block.forward.push_back(gather);
        compute(cost);
        m_block.backward.push_back(
            {0, Exchange{Axis::cp, Collective::reducescatter, bytes, Timing::with_next}});
        m_block.backward.push_back(gather);
    }

    /// `count` networks share `tokens` evenly.
    void feed_forward(std::uint32_t width, double tokens, double count) {
        const std::vector<Matrix> matrices = m_model.feedforward_matrices(width, m_plan.tp);
        const double bytes = 2 * tokens * m_model.hidden;
        const double inner = tokens * matrices.back().in;
        const double inputs = m_model.is_gated ? 2 : 1;
        enter_tensor_parallelism(bytes);
        compute(m_kernels.linear(tokens / count, matrices.front(), m_plan.precision, count));
        compute(m_kernels.elementwise(inner, 2 * inputs + 2, 4 * inputs + 2));
        compute(m_kernels.linear(tokens / count, matrices.back(), m_plan.precision, count));
        leave_tensor_parallelism(bytes);
        m_block.kept_bytes += (2 * inputs + 2) * inner;
    }

    void exchange_tokens(double bytes, Exchange::Flow forward, Exchange::Flow backward) {
        m_block.forward.push_back(
            {0, Exchange{Axis::ep, Collective::alltoall, bytes, Timing::blocking, forward}});
        m_block.backward.push_back(
            {0, Exchange{Axis::ep, Collective::alltoall, bytes, Timing::blocking, backward}});
    }

    void route(double load) {
        const Model::Experts& experts = m_model.experts;
        const double copies = m_own_state * experts.active;
        const double own_experts = static_cast<double>(experts.count) / m_plan.ep;
        const Matrix router{static_cast<double>(m_model.hidden),
                            static_cast<double>(experts.count)};
        compute(m_kernels.linear(m_tokens / m_plan.tp, router, Precision::bf16));
        compute(m_kernels.elementwise(copies, 4, 4));
        exchange_tokens(2 * copies, Exchange::Flow::to_experts, Exchange::Flow::from_experts);
        feed_forward(experts.feedforward, m_tokens * experts.active * load, own_experts);
        exchange_tokens(2 * copies, Exchange::Flow::from_experts, Exchange::Flow::to_experts);
        compute(m_kernels.elementwise(copies, 4, 4));
        m_block.kept_bytes += 2 * copies * load;
        m_block.expert_weights = own_experts * m_model.expert_parameters(m_plan.tp);
    }

    const Model& m_model;
    const Plan& m_plan;
    Kernels m_kernels;
    double m_tokens;
    /// The numbers in a microbatch's hidden state, and those that one GPU has between the layers.
    double m_state;
    double m_own_state;
    Block m_block;
};

/// Each expert's popularity is log-normal, and lasts.
std::vector<double> loads_of(const Model& model, const Plan& plan, std::uint32_t layer,
                             std::uint64_t seed) {
    if (plan.skew == 0 || plan.ep == 1 || !model.has_experts(layer)) {
        return {};
    }
    Random random(seed, Stream::experts, layer);
    std::vector<double> loads(plan.ep);
    for (std::uint32_t expert = 0; expert < model.experts.count; ++expert) {
        loads[expert / (model.experts.count / plan.ep)] += log_normal(random, plan.skew);
    }
    const double mean = std::accumulate(loads.begin(), loads.end(), 0.0) / plan.ep;
    for (double& load : loads) {
        load /= mean;
    }
    return loads;
}

/// Scales a pass as `usual` must be scaled to take the measured time.
void scale(std::vector<Work>& pass, const std::vector<Work>& usual, std::optional<Time> measured) {
    double seconds = 0;
    for (const Work& work : usual) {
        seconds += work.seconds;
    }
    for (Work& work : pass) {
        work.seconds *= measured ? measured->in_seconds() / seconds : 1;
    }
}

}  // namespace

std::vector<Block> blocks_of(const Model& model, const Plan& plan, std::uint32_t place,
                             std::uint32_t position, std::uint64_t seed) {
    Plan without_recomputation = plan;
    without_recomputation.recompute = Recompute::none;
    const Block usual = BlockMaker(model, without_recomputation).layer(model.layers - 1, 1);
    BlockMaker maker(model, plan);
    std::vector<Block> blocks;
    if (place == 0) {
        blocks.push_back(maker.embedding());
    }
    const std::uint32_t end = plan.first_layer_of(place + 1);
    for (std::uint32_t layer = plan.first_layer_of(place); layer < end; ++layer) {
        const std::vector<double> loads = loads_of(model, plan, layer, seed);
        Block& block = blocks.emplace_back(maker.layer(layer, loads.empty() ? 1 : loads[position]));
        block.loads = loads;
        scale(block.forward, usual.forward, plan.layer_forward);
        scale(block.backward, usual.backward, plan.layer_backward);
        if (plan.recompute == Recompute::full) {
            block.backward.insert(block.backward.begin(), block.forward.begin(),
                                  block.forward.end());
            block.working_bytes += std::exchange(block.kept_bytes, maker.input_bytes());
        }
    }
    if (end == model.layers) {
        blocks.push_back(maker.output());
    }
    return blocks;
}

}  // namespace hcasim::traces::training
