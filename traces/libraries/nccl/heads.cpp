// The algorithms in which every GPU scatters its input to its node's heads, each head reduces one
// share, and every GPU gathers the results. With NVLS the scale-up switch does the adding and the
// copying. Between nodes, the heads of each rail use a binary tree or CollNet.

#include "traces/libraries/nccl/algorithms.h"

namespace hcasim::traces::nccl {
namespace {

/// Each routine's share of the 512 threads that nccl.channel_rate stands for. These kernels have
/// 640.
struct Shares {
    double scatter;
    double reduce;
    double broadcast;
};

constexpr Shares kNvlsShares{0.5, 0.3125, 0.25};
constexpr Shares kDirectShares{0.25, 0.5, 0.25};

class HeadsBuilder {
public:
    HeadsBuilder(const Plan& plan, std::uint32_t rank, std::uint32_t channel)
        : m_plan(plan),
          m_layout(plan.layout()),
          m_algorithm(plan.choice().algorithm),
          m_seat(m_layout.seat_of(rank)),
          m_channel(channel),
          m_part(plan.part_of(channel)),
          m_heads(is_direct() ? m_layout.search.collnet_direct.count : m_layout.search.nvls.count),
          m_shares(is_direct() ? kDirectShares : kNvlsShares),
          m_fan_in{Port::Kind::fan_in, m_heads, !is_direct()},
          m_fan_out{Port::Kind::fan_out, m_heads, !is_direct()},
          m_chunk(chunk_bytes()) {}

    Routines allreduce() const {
        const std::uint32_t loop_bytes = m_chunk * m_heads;
        Routines all{wired(stream(m_part, loop_bytes, {.reads_input = true}), {}, {m_fan_in},
                           m_shares.scatter),
                     wired(stream(m_part, loop_bytes, {.writes_output = true}), {m_fan_out}, {},
                           m_shares.scatter)};
        if (m_seat.local >= m_heads) {
            return all;
        }
        std::vector<Port> sources{m_fan_in};
        std::vector<Port> destinations{m_fan_out};
        std::vector<Port> up;
        if (m_algorithm == Algorithm::nvls_tree) {
            const TreeLinks tree =
                TreeLinks::of(m_seat.node, m_layout.shape.nodes, m_channel % 2 == 1);
            for (const std::optional<std::uint32_t> child : tree.children) {
                if (child) {
                    sources.push_back(head_of(*child));
                    destinations.push_back(head_of(*child));
                }
            }
            up = tree.parent ? std::vector{head_of(*tree.parent)} : up;
        } else if (m_layout.shape.nodes > 1) {
            up = {{Port::Kind::collnet, m_seat.local}};
        }
        all.push_back(wired(own_share(), sources, up.empty() ? destinations : up, m_shares.reduce));
        if (!up.empty()) {
            all.push_back(wired(own_share(), up, destinations, m_shares.broadcast));
        }
        return all;
    }

    /// Within one node, where every GPU is the head of its own block.
    Routines blocks(bool gathers) const {
        const std::uint64_t block = m_plan.block_bytes();
        const Step own{
            .extent = {m_seat.local * block}, .reads_input = gathers, .writes_output = !gathers};
        const Step every{
            .extent = {0, 0, m_heads, block}, .reads_input = !gathers, .writes_output = gathers};
        const std::vector fan{gathers ? m_fan_out : m_fan_in};
        // The routine that handles every block has most of the threads.
        return {wired(stream(m_part, m_chunk, gathers ? own : every), {}, fan, gathers ? 0.25 : 1),
                wired(stream(m_part, m_chunk, gathers ? every : own), fan, {}, gathers ? 1 : 0.25)};
    }

private:
    bool is_direct() const { return m_algorithm == Algorithm::collnet_direct; }
    Port head_of(std::uint32_t node) const { return {.number = m_layout.node(node)[m_seat.local]}; }

    /// A short part gets short chunks, so that scattering, reducing and gathering still overlap.
    std::uint32_t chunk_bytes() const {
        const std::uint64_t share = m_part.bytes * m_plan.blocks() / m_heads;
        std::uint32_t chunk = m_plan.plain_format().slot_bytes;
        const auto cut_to = [&](std::uint32_t shorter, std::uint64_t least_loops) {
            chunk = share < least_loops * chunk ? std::min(chunk, shorter) : chunk;
        };
        if (is_direct()) {
            const std::uint64_t depth = m_layout.shape.least_gpus > 1 ? 2 : 1;
            cut_to(256 << 10, 64 * depth);
            cut_to(128 << 10, 64 * depth);
            cut_to(64 << 10, 8 * depth);
            cut_to(32 << 10, 8 * depth);
            return chunk;
        }
        chunk = std::min(chunk, m_layout.system.options.variables.nvls_chunk_bytes);
        if (m_algorithm == Algorithm::nvls) {
            cut_to(64 << 10, 64);
            cut_to(32 << 10, 8);
            cut_to(16 << 10, 2);
        } else {
            chunk = m_layout.shape.nodes >= 4 ? std::min(chunk, 64U << 10) : chunk;
            cut_to(64 << 10, 4);
            cut_to(32 << 10, 1);
        }
        return chunk;
    }

    /// This head's chunk of each loop. The last loop is divided evenly, in whole grains.
    Routine own_share() const {
        const std::uint64_t loop_bytes = std::uint64_t{m_chunk} * m_heads;
        const std::uint64_t grain = m_layout.shape.nodes == 1 ? 16 << 10 : 16;
        Routine routine{.loops = divide_up(m_part.bytes, loop_bytes)};
        routine.step = [=, part = m_part, heads = m_heads, head = m_seat.local](
                           std::uint64_t loop, std::uint32_t /*step*/) {
            const std::uint64_t left = part.bytes - loop * loop_bytes;
            const std::uint64_t own =
                std::min(loop_bytes / heads, round_up(divide_up(left, heads), grain));
            return Step{part.piece(loop * loop_bytes + head * own, own)};
        };
        return routine;
    }

    Routine wired(Routine routine, std::vector<Port> ins, std::vector<Port> outs,
                  double share) const {
        routine.format = {Protocol::simple, m_chunk};
        routine.ins = std::move(ins);
        routine.outs = std::move(outs);
        routine.share = share;
        return routine;
    }

    const Plan& m_plan;
    const Layout& m_layout;
    Algorithm m_algorithm;
    Layout::Seat m_seat;
    std::uint32_t m_channel;
    Plan::Part m_part;
    std::uint32_t m_heads;
    Shares m_shares;
    Port m_fan_in;
    Port m_fan_out;
    std::uint32_t m_chunk;
};

}  // namespace

Routines head_routines(const Plan& plan, std::uint32_t rank, std::uint32_t channel) {
    const HeadsBuilder builder(plan, rank, channel);
    return plan.collective() == Collective::allreduce
               ? builder.allreduce()
               : builder.blocks(plan.collective() == Collective::allgather);
}

}  // namespace hcasim::traces::nccl
