#include "traces/training/stage.h"

#include <cmath>
#include <utility>

namespace hcasim::traces::training {
namespace {

constexpr double kBf16Bytes = 2;

/// Consecutive blocks of a chunk whose weights and gradients travel together.
struct Bucket {
    std::vector<Block> blocks;
    double weights = 0;
    double expert_weights = 0;
    /// The all-gathers of its weights that no computation has waited for yet.
    std::optional<std::vector<std::uint32_t>> fetch;
};

std::vector<Bucket> buckets_of(std::vector<Block> blocks, double least_weights) {
    std::vector<Bucket> buckets;
    for (Block& block : blocks) {
        if (buckets.empty() ||
            buckets.back().weights + buckets.back().expert_weights >= least_weights) {
            buckets.emplace_back();
        }
        buckets.back().weights += block.weights;
        buckets.back().expert_weights += block.expert_weights;
        buckets.back().blocks.push_back(std::move(block));
    }
    return buckets;
}

/// One beyond the limit stands for any more, and the program refuses it.
std::uint64_t whole_bytes(double bytes) {
    return std::llround(std::min(bytes, static_cast<double>(kMaxMessageBytes + 1)));
}

class StageWriter {
public:
    StageWriter(const Model& model, const Plan& plan, std::uint32_t stage, GraphBuilder& graph)
        : m_model(model),
          m_plan(plan),
          m_stage(stage),
          m_graph(graph),
          m_program(graph.graph.origin) {}

    Program write(std::uint32_t position, std::uint32_t steps, std::uint64_t seed) {
        for (std::uint32_t chunk = 0; chunk < m_plan.interleave; ++chunk) {
            const std::uint32_t place = m_plan.schedule.place_of(m_stage, chunk);
            m_chunks.push_back(
                buckets_of(blocks_of(m_model, m_plan, place, position, seed), m_plan.bucket));
        }
        for (std::uint32_t step = 0; step < steps; ++step) {
            add_passes();
            add_update();
        }
        return m_program.finish();
    }

private:
    Operation collective(Collective kind, const Group& group, double bytes,
                         std::string_view label) {
        return {.kind = Kind::collective,
                .collective = kind,
                .group = m_graph.group(group),
                .label = m_graph.label(label),
                .bytes = whole_bytes(bytes)};
    }

    Operation message(double bytes) {
        return {.index = m_graph.tag(0),
                .peer_is_relative = true,
                .label = m_plan.pp > 1 ? m_graph.label("pp") : std::uint16_t{0},
                .bytes = whole_bytes(bytes)};
    }

    // Activations

    /// Adds the computation that has gathered, and waits for what ran beside it.
    void flush() {
        if (const double seconds = std::exchange(m_seconds, 0); seconds > 0) {
            const double most = 2 * kMaxTraceTime.in_seconds();
            m_program.then({.duration = Time::ps(std::llround(std::min(seconds, most) * 1e12))});
        }
        for (const std::uint32_t operation : std::exchange(m_beside, {})) {
            m_program.await(operation);
        }
    }

    Group group_along(Axis axis) const {
        if (axis == Axis::tp) {
            return {"tp", m_plan.tp};
        }
        return axis == Axis::cp ? Group{"cp", m_plan.cp, m_plan.tp}
                                : Group{"ep", m_plan.ep, m_plan.tp};
    }

    void add_exchange(const Exchange& exchange, const std::vector<double>& loads) {
        const Group group = group_along(exchange.axis);
        if (group.size == 1) {
            return;
        }
        Operation operation = collective(exchange.collective, group, exchange.bytes, group.name);
        if (exchange.axis == Axis::ep && !loads.empty()) {
            SizeList sizes{exchange.flow == Exchange::Flow::from_experts};
            for (const double load : loads) {
                sizes.bytes.push_back(whole_bytes(exchange.bytes * load / group.size));
            }
            m_graph.make_uneven(operation, sizes);
        }
        if (exchange.timing == Exchange::Timing::blocking) {
            flush();
            m_program.then(operation);
            return;
        }
        if (exchange.timing == Exchange::Timing::with_next && m_seconds > 0) {
            flush();
        }
        m_beside.push_back(m_program.beside(operation));
        if (exchange.timing == Exchange::Timing::with_previous) {
            flush();
        }
    }

    void add_block(const Block& block, Turn turn) {
        for (const Work& work : turn.is_forward() ? block.forward : block.backward) {
            m_seconds += work.seconds;
            if (work.exchange) {
                add_exchange(*work.exchange, block.loads);
            }
        }
    }

    // Weights and gradients

    /// Starts a bucket's collectives, each after the last one of its group.
    std::vector<std::uint32_t> share(const Bucket& bucket, Collective kind, double bytes_each) {
        flush();
        const Group dense{"dp", m_plan.replicas(), m_plan.tp};
        const Group sparse{"dp_ep", m_plan.expert_replicas(), m_plan.tp * m_plan.ep};
        std::vector<std::uint32_t> started;
        for (const auto& [group, weights] :
             {std::pair(dense, bucket.weights), std::pair(sparse, bucket.expert_weights)}) {
            if (group.size > 1 && weights > 0) {
                started.push_back(
                    m_program.beside(collective(kind, group, weights * bytes_each, "dp")));
                if (const auto last = m_last_shared.find(group.name); last != m_last_shared.end()) {
                    m_program.depend({last->second, started.back()});
                }
                m_last_shared[group.name] = started.back();
            }
        }
        return started;
    }

    void fetch(Bucket& bucket) {
        if (!bucket.fetch) {
            bucket.fetch = share(bucket, Collective::allgather, kBf16Bytes);
        }
    }

    /// With ZeRO 3, the next bucket's weights travel while this one computes.
    void add_bucket(Bucket& bucket, Bucket* next, Turn turn) {
        if (m_plan.zero == 3) {
            fetch(bucket);
        }
        if (bucket.fetch) {
            flush();
            for (const std::uint32_t operation : *bucket.fetch) {
                m_program.await(operation);
            }
            bucket.fetch.reset();
        }
        if (m_plan.zero == 3 && next != nullptr) {
            fetch(*next);
        }
        const std::size_t count = bucket.blocks.size();
        for (std::size_t index = 0; index < count; ++index) {
            add_block(bucket.blocks[turn.is_forward() ? index : count - 1 - index], turn);
        }
        const bool is_last = turn.microbatch + 1 == m_plan.schedule.microbatches;
        if (!turn.is_forward() && (is_last || m_plan.zero >= 2)) {
            share(bucket, m_plan.zero == 0 ? Collective::allreduce : Collective::reducescatter,
                  m_plan.gradient_bytes);
        }
    }

    // The step

    void add_turn(Turn turn) {
        std::vector<Bucket>& buckets = m_chunks[turn.chunk];
        const auto at = [&](std::size_t index) {
            return &buckets[turn.is_forward() ? index : buckets.size() - 1 - index];
        };
        for (std::size_t index = 0; index < buckets.size(); ++index) {
            add_bucket(*at(index), index + 1 < buckets.size() ? at(index + 1) : nullptr, turn);
        }
        flush();
    }

    /// Each rank of a tensor-parallel group passes its own part of the state to the next stage.
    void add_passes() {
        if (m_plan.zero == 1 || m_plan.zero == 2) {
            for (std::vector<Bucket>& chunk : m_chunks) {
                for (Bucket& bucket : chunk) {
                    fetch(bucket);
                }
            }
        }
        const double state = kBf16Bytes * m_plan.own_tokens() * m_model.hidden;
        StageLinks links(m_plan.schedule, m_stage, m_plan.ranks, message(state / m_plan.tp),
                         m_program);
        for (std::size_t turn = 0; turn < links.turns().size(); ++turn) {
            if (links.receive(turn) && m_plan.tp > 1 && !m_plan.sequence_parallel) {
                m_program.then(
                    collective(Collective::allgather, group_along(Axis::tp), state, "pp"));
            }
            add_turn(links.turns()[turn]);
            links.send(turn);
        }
    }

    /// The first and the last stage each have the embedding, and add their gradients of it.
    void swap_embedding_gradients() {
        const std::uint32_t apart = m_plan.ranks / m_plan.pp;
        Operation own = message(m_model.embedding_parameters(m_plan.tp) * m_plan.gradient_bytes);
        own.peer = m_stage == 0 ? m_plan.ranks - apart : apart;
        own.kind = Kind::send;
        m_program.beside(own);
        own.kind = Kind::receive;
        m_program.then(own);
    }

    void add_update() {
        for (const auto& [group, operation] : m_last_shared) {
            m_program.await(operation);
        }
        if (m_model.is_tied && m_plan.pp > 1 && (m_stage == 0 || m_stage + 1 == m_plan.pp)) {
            swap_embedding_gradients();
        }
        if (m_plan.ranks > 1) {
            // The gradients' norm, for clipping.
            m_program.then(collective(Collective::allreduce, {"all", m_plan.ranks}, 4, "sync"));
        }
        m_seconds = m_plan.optimizer ? m_plan.optimizer->in_seconds() : optimizer_seconds();
        flush();
    }

    double optimizer_seconds() const {
        // The norm reads 4 bytes, clipping moves 8, Adam 28, and the cast to BF16 6.
        constexpr double kBytesOfUpdate = 46;
        double whole = 0;
        double part = 0;
        for (const std::vector<Bucket>& chunk : m_chunks) {
            for (const Bucket& bucket : chunk) {
                whole += bucket.weights + bucket.expert_weights;
                part += bucket.weights / m_plan.replicas() +
                        bucket.expert_weights / m_plan.expert_replicas();
            }
        }
        const double cleared = m_plan.gradient_bytes * (m_plan.zero >= 2 ? part : whole);
        return Kernels(m_model, m_plan)
            .stream(kBytesOfUpdate * (m_plan.zero >= 1 ? part : whole) + cleared);
    }

    const Model& m_model;
    const Plan& m_plan;
    std::uint32_t m_stage;
    GraphBuilder& m_graph;
    ProgramBuilder m_program;
    std::vector<std::vector<Bucket>> m_chunks;
    /// The computation that is not in the program yet, and the collectives that run beside it.
    double m_seconds = 0;
    std::vector<std::uint32_t> m_beside;
    /// By group.
    std::map<std::string, std::uint32_t> m_last_shared;
};

}  // namespace

Program stage_program(const Model& model, const Plan& plan, std::uint32_t stage,
                      std::uint32_t position, std::uint32_t steps, std::uint64_t seed,
                      GraphBuilder& graph) {
    return StageWriter(model, plan, stage, graph).write(position, steps, seed);
}

}  // namespace hcasim::traces::training
