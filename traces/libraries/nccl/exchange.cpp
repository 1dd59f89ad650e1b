// Sends and receives, and the collectives that are groups of them. Peers are taken in rounds. Each
// round starts at a channel of its own, and a channel works on up to eight rounds at once.

#include <algorithm>
#include <bit>
#include <map>

#include "traces/libraries/nccl/algorithms.h"

namespace hcasim::traces::nccl {
namespace {

constexpr std::uint32_t kRoundsPerBatch = 8;
/// The slots that all the peers of one channel share on the network.
constexpr std::uint32_t kSharedSteps = 16;
constexpr std::uint64_t kLongestLlPart = 16 << 10;

std::uint32_t exchange_step_bytes(const Layout& layout) {
    const Options& options = layout.system.options;
    const bool is_doubled =
        options.processor == Processor::grace && options.generation == Generation::blackwell;
    const std::uint32_t bytes = layout.shape.nodes > 1
                                    ? options.variables.net_chunk_bytes * (is_doubled ? 2 : 1)
                                    : options.variables.nvlink_chunk_bytes;
    return std::min(bytes, options.variables.buffer_bytes / kSteps);
}

/// A message starts on few enough channels to leave one for each peer, and takes more as it grows.
std::uint32_t parts_of_message(const Layout& layout, std::uint64_t bytes) {
    const std::uint32_t most = layout.search.p2p_channels_per_peer;
    const std::uint64_t step = exchange_step_bytes(layout);
    const std::uint64_t shortest = step / (layout.shape.nodes > 1 ? 2 : 8);
    const std::uint64_t longest = step * (layout.shape.nodes > 1 ? 1 : 32);
    const std::uint32_t fair = std::bit_floor(layout.search.p2p_channels / layout.shape.ranks);
    auto parts = static_cast<std::uint32_t>(std::max<std::uint64_t>(
        std::min<std::uint64_t>({most, fair, divide_up(bytes, shortest)}), 1));
    while (divide_up(bytes, parts) > longest && parts <= most / 2) {
        parts *= 2;
    }
    return parts;
}

/// With its bits reversed, so that consecutive rounds start as far apart as they can.
std::uint32_t first_channel_of(const Layout& layout, std::uint32_t round) {
    std::uint32_t turn = layout.shape.nodes > 1 ? round / layout.rounds_per_group() : round;
    std::uint32_t channel = 0;
    for (std::uint32_t bit = layout.search.p2p_channels / 2; bit > 0; bit /= 2, turn /= 2) {
        channel += turn % 2 * bit;
    }
    return channel;
}

class ExchangeBuilder {
public:
    ExchangeBuilder(const Plan& plan, std::uint32_t rank)
        : m_plan(plan), m_layout(plan.layout()), m_rank(rank) {}

    Routines build() {
        const Communicator& members = m_layout.members;
        const std::uint32_t root = m_plan.root();
        if (m_plan.is_message()) {
            add(root, members.ranks[1 - members.place_of(root)]);
        } else if (m_plan.collective() == Collective::sendrecv) {
            const std::uint32_t index = m_layout.index_of(m_rank);
            add(m_rank, m_layout.rank_at(index + 1));
            add(m_layout.rank_at(index + members.size() - 1), m_rank);
        } else if (m_plan.collective() == Collective::alltoall) {
            for (const std::uint32_t peer : members.ranks) {
                add(m_rank, peer);
                if (peer != m_rank) {
                    add(peer, m_rank);
                }
            }
        } else {
            const bool gathers = m_plan.collective() == Collective::gather;
            for (const std::uint32_t peer : m_rank == root ? members.ranks : std::vector{m_rank}) {
                add(gathers ? peer : root, gathers ? root : peer);
            }
        }
        return share_threads();
    }

private:
    using Rounds = std::map<std::uint32_t, Routines>;

    bool is_far(std::uint32_t peer) const {
        return m_layout.seat_of(peer).node != m_layout.seat_of(m_rank).node;
    }

    Format format_to(std::uint32_t peer, std::uint64_t bytes, std::uint32_t parts) const {
        const std::uint32_t step = exchange_step_bytes(m_layout);
        if (is_far(peer)) {
            const std::uint32_t divisor = bytes < kSteps * std::uint64_t{step} ? 2 : 1;
            return {Protocol::simple, step / (bytes < step ? 4 : divisor)};
        }
        return peer != m_rank && bytes <= parts * kLongestLlPart
                   ? Format{Protocol::ll, kLlStepBytes}
                   : Format{Protocol::simple, step};
    }

    /// Adds this member's side of a message. One to itself is a copy.
    void add(std::uint32_t source, std::uint32_t destination) {
        const std::uint64_t bytes = m_plan.bytes_between(source, destination);
        const std::uint32_t parts = parts_of_message(m_layout, bytes);
        const std::uint32_t peer = source == m_rank ? destination : source;
        const Format format = format_to(peer, bytes, parts);
        const std::uint32_t round = m_layout.round_of(source, destination);
        const std::uint32_t owner =
            m_plan.collective() == Collective::gather ? source : destination;
        const Step model{
            .extent = {m_plan.blocks() > 1 ? m_layout.index_of(owner) * m_plan.block_bytes() : 0},
            .reads_input = source == m_rank,
            .writes_output = destination == m_rank};
        const std::uint64_t part_bytes = round_up(divide_up(bytes, parts), 4096);
        for (std::uint32_t part = 0; part < parts; ++part) {
            const std::uint64_t offset = std::min(part * part_bytes, bytes);
            Routine routine = stream({offset, std::min(part_bytes, bytes - offset)},
                                     Line::of(format.protocol).data_in(format.slot_bytes), model);
            routine.format = format;
            routine.channel =
                (first_channel_of(m_layout, round) + part) % m_layout.search.p2p_channels;
            routine.batch = round / kRoundsPerBatch;
            routine.strand =
                (std::uint64_t{source} * kMaxRanks + destination) * kMostChannels + part;
            if (peer != m_rank) {
                (source == m_rank ? routine.outs : routine.ins) = {{.number = peer}};
            }
            m_batches[{routine.channel, routine.batch}][round].push_back(std::move(routine));
        }
    }

    /// With PXN, one proxy sends all that a node has for this member.
    std::uint32_t group_of(std::uint32_t peer, const Rounds& rounds) const {
        const Variables& variables = m_layout.system.options.variables;
        if (variables.pxn_disable != 0 || variables.p2p_pxn_level == 0) {
            return 1;
        }
        const auto is_from_same_node = [&](const Routine& routine) {
            return !routine.ins.empty() &&
                   m_layout.seat_of(routine.ins.front().number).node == m_layout.seat_of(peer).node;
        };
        std::uint32_t group = 0;
        for (const auto& [round, routines] : rounds) {
            group += std::ranges::any_of(routines, is_from_same_node) ? 1 : 0;
        }
        return group;
    }

    /// The rounds of a batch share the threads. Half of a round's send, and half receive.
    Routines share_threads() {
        Routines all;
        for (auto& [batch, rounds] : m_batches) {
            const auto count = static_cast<std::uint32_t>(rounds.size());
            for (auto& [round, routines] : rounds) {
                for (Routine& routine : routines) {
                    const std::vector<Port>& ports =
                        routine.ins.empty() ? routine.outs : routine.ins;
                    routine.share = (ports.empty() ? 1 : 0.5) / count;
                    if (!ports.empty() && is_far(ports.front().number)) {
                        routine.format.window = std::min(kSteps, kSharedSteps / count);
                        routine.format.group =
                            routine.ins.empty() ? 1 : group_of(ports.front().number, rounds);
                    }
                    all.push_back(routine);
                }
            }
        }
        return all;
    }

    const Plan& m_plan;
    const Layout& m_layout;
    std::uint32_t m_rank;
    /// By channel and batch, and then by round.
    std::map<std::pair<std::uint32_t, std::uint32_t>, Rounds> m_batches;
};

}  // namespace

Choice exchange_choice(const Plan& plan) {
    const std::uint32_t parts = parts_of_message(plan.layout(), plan.block_bytes());
    const bool has_flags =
        plan.layout().shape.nodes == 1 && plan.block_bytes() <= parts * kLongestLlPart;
    return {Algorithm::direct, has_flags ? Protocol::ll : Protocol::simple, parts};
}

Routines exchange_routines(const Plan& plan, std::uint32_t rank) {
    return ExchangeBuilder(plan, rank).build();
}

}  // namespace hcasim::traces::nccl
