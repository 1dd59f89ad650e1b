#include "traces/libraries/mpi/schedule.h"

#include <algorithm>
#include <bit>

namespace hcasim::traces {
namespace {

/// Below this, a message costs more in latency than in time on the wire.
constexpr std::uint64_t kLeastWorthSplitting = 16 << 10;
/// A tree is slow to fill, so a short buffer gets short slices.
constexpr std::uint64_t kLeastTreeSlices = 32;

bool sums_everywhere(Collective collective) {
    return collective == Collective::allreduce || collective == Collective::barrier;
}

bool is_exchange(Collective collective) {
    return collective == Collective::alltoall || collective == Collective::sendrecv;
}

std::uint64_t tree_slice(std::uint64_t bytes, const CollectiveOptions& options) {
    return std::min(std::max(bytes / kLeastTreeSlices, kLeastWorthSplitting),
                    options.slice.count());
}

/// By a count of hops and bytes, as NCCL and MPI libraries do. Its peers are few and near, so the
/// ring must be beaten clearly. A hierarchy's ring has one member of each server.
bool tree_is_faster(const Operation& operation, const Communicator& members,
                    const CollectiveOptions& options, Rate rate, Algorithm rival) {
    const bool is_hierarchy = rival == Algorithm::hierarchical;
    const double size = is_hierarchy ? members.size() / members.per_server : members.size();
    const double ns_per_byte = 8e9 / static_cast<double>(rate.bits_per_second());
    const double whole = static_cast<double>(operation.bytes) * ns_per_byte / members.per_server;
    const auto time_of = [&](std::uint64_t slice) {
        return std::min(whole, static_cast<double>(slice) * ns_per_byte);
    };
    const double hop = options.hop_estimate.in_ns();
    const double depth =
        std::bit_width(members.size() / members.per_server - 1) + members.per_server - 1;
    // One way. An inner member has two children to serve, with half the data in the double tree.
    const bool is_double = sums_everywhere(operation.collective);
    const double tree = depth * (hop + 2 * time_of(tree_slice(operation.bytes, options))) +
                        whole * (is_double ? 1 : 2);
    const double ring = is_double
                            ? (size - 1) * (hop + whole / size)
                            : (size - 2) * (hop + time_of(options.slice.count())) + hop + whole;
    return tree < 0.9 * (ring + (is_hierarchy ? hop : 0));
}

Algorithm algorithm_for(const Operation& operation, const Communicator& members,
                        const CollectiveOptions& options, Rate rate) {
    const Collective collective = operation.collective;
    if (is_exchange(collective)) {
        return options.algorithm == Algorithm::ring ? Algorithm::ring : Algorithm::direct;
    }
    if (options.algorithm != Algorithm::automatic) {
        return options.algorithm;
    }
    if (collective == Collective::gather || collective == Collective::scatter) {
        return Algorithm::direct;
    }
    const bool takes_hierarchy =
        options.prefers_hierarchy && members.per_server > 1 && !has_root(collective);
    const Algorithm rival = takes_hierarchy ? Algorithm::hierarchical : Algorithm::ring;
    const bool has_tree = sums_everywhere(collective) || has_root(collective);
    return has_tree && tree_is_faster(operation, members, options, rate, rival) ? Algorithm::tree
                                                                                : rival;
}

/// Without servers, a hierarchy takes runs of members that make it nearly square.
std::uint32_t squarest_divisor(std::uint32_t size) {
    std::uint32_t best = 1;
    for (std::uint32_t divisor = 2; divisor * divisor <= size; ++divisor) {
        best = size % divisor == 0 ? divisor : best;
    }
    return best;
}

TreeShape shape_of(Algorithm algorithm) {
    switch (algorithm) {
    case Algorithm::ring:
        return TreeShape::chain;
    case Algorithm::direct:
        return TreeShape::star;
    case Algorithm::halving_doubling:
        return TreeShape::binomial;
    default:
        return TreeShape::binary;
    }
}

std::vector<Phase> backwards(const std::vector<Phase>& phases) {
    std::vector<Phase> result;
    for (const Phase& phase : phases) {
        result.insert(result.begin(), phase.reversed());
    }
    return result;
}

std::vector<Phase> joined(std::vector<Phase> first, const std::vector<Phase>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

}  // namespace

std::uint32_t Seating::rank_at(std::uint32_t position) const {
    const std::uint32_t servers = members->size() / per_server;
    const std::uint32_t server = by_rails ? position % servers : position / per_server;
    std::uint32_t rail = by_rails ? position / servers : position % per_server;
    rail = zigzags && server % 2 == 1 ? per_server - 1 - rail : rail;
    return members
        ->ranks[(server + first_server) % servers * per_server + (rail + first_rail) % per_server];
}

std::uint32_t Seating::position_of(std::uint32_t rank) const {
    const std::uint32_t servers = members->size() / per_server;
    const std::uint32_t place = members->place_of(rank);
    const std::uint32_t server = (place / per_server + servers - first_server) % servers;
    std::uint32_t rail = (place + per_server - first_rail) % per_server;
    rail = zigzags && server % 2 == 1 ? per_server - 1 - rail : rail;
    return by_rails ? rail * servers + server : server * per_server + rail;
}

std::uint32_t Piece::size() const {
    std::uint32_t total = 0;
    for (const Phase& phase : phases) {
        total += phase.size();
    }
    return total;
}

std::uint64_t Piece::bytes_of(const Transfer& transfer) const {
    if (split == nullptr) {
        return bytes_of(transfer.blocks);
    }
    const std::uint32_t peer = rank_of(transfer);
    return std::min(block_bytes,
                    transfer.is_send() ? split->bytes(rank, peer) : split->bytes(peer, rank));
}

Transfer Piece::at(std::uint32_t index) const {
    auto phase = phases.begin();
    for (; index >= phase->size(); ++phase) {
        index -= phase->size();
    }
    return phase->at(index);
}

CollectiveSchedule::CollectiveSchedule(const Operation& operation, const Communicator& members,
                                       std::uint32_t root, const CollectiveOptions& options,
                                       Rate rate, const Split* split)
    : m_collective(operation.collective),
      m_members(&members),
      m_root(root),
      m_split(split),
      m_bytes(m_collective == Collective::barrier ? 0 : operation.bytes),
      m_algorithm(algorithm_for(operation, members, options, rate)) {
    if (members.size() == 1 || (m_bytes == 0 && m_collective != Collective::barrier)) {
        return;
    }
    if (split != nullptr) {
        m_bytes = split->longest * members.size();
        m_pieces = 1;
        return;
    }
    const bool is_tree = m_algorithm == Algorithm::tree;
    const bool has_rails = members.per_server < members.size() && !has_root(m_collective) &&
                           (m_algorithm == Algorithm::ring || is_tree);
    // What one message would carry without pieces.
    const std::uint64_t unit = moves_whole_buffers() ? m_bytes : divide_up(m_bytes, members.size());
    const std::uint64_t worth = std::max<std::uint64_t>(unit / kLeastWorthSplitting, 1);
    m_channels = static_cast<std::uint32_t>(std::min<std::uint64_t>(
        options.channels.value_or(has_rails ? members.per_server : 1), worth));

    std::uint64_t longest = options.chunk.value_or(Bytes{kMaxMessageBytes}).count();
    if (moves_whole_buffers()) {
        longest = is_tree ? tree_slice(m_bytes / m_channels, options) : options.slice.count();
    }
    const std::uint64_t trees =
        is_tree && m_collective == Collective::allreduce && m_bytes > 1 ? 2 : 1;
    m_pieces = round_up(std::max<std::uint64_t>(divide_up(unit, longest), 1), m_channels * trees);
}

bool CollectiveSchedule::moves_whole_buffers() const {
    return m_collective == Collective::broadcast || m_collective == Collective::reduce ||
           m_collective == Collective::sendrecv ||
           (m_algorithm == Algorithm::tree && !has_root(m_collective));
}

std::uint32_t CollectiveSchedule::window() const {
    constexpr std::uint32_t kPiecesAhead = 4;
    // A piece of a tree is under way until it has been to the root and back.
    const std::uint32_t trips = m_algorithm == Algorithm::tree && !has_root(m_collective)
                                    ? 2 * std::bit_width(m_members->size())
                                    : 1;
    return std::min(m_channels * kPiecesAhead * trips, 2048U);
}

std::uint32_t CollectiveSchedule::distinct_pieces() const {
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>(m_pieces, m_channels * (m_algorithm == Algorithm::tree ? 2 : 1)));
}

bool CollectiveSchedule::is_one_ring() const {
    return m_algorithm == Algorithm::ring &&
           (m_collective == Collective::allreduce || m_collective == Collective::allgather ||
            m_collective == Collective::reducescatter);
}

void CollectiveSchedule::shorten(double share) {
    const auto part_of = [share](std::uint64_t whole) {
        return static_cast<std::uint64_t>(static_cast<double>(whole) * share);
    };
    m_bytes = part_of(m_bytes);
    m_pieces =
        std::min(m_pieces, round_up(part_of(m_pieces) + 1, std::uint64_t{distinct_pieces()}));
}

Seating CollectiveSchedule::seating_for(std::uint32_t channel) const {
    Seating seating{m_members, m_members->per_server};
    const bool is_hierarchical = m_algorithm == Algorithm::hierarchical;
    if (is_hierarchical && seating.per_server == 1) {
        seating.per_server = squarest_divisor(m_members->size());
    }
    if (has_root(m_collective)) {
        const std::uint32_t place = m_members->place_of(m_root);
        seating.first_server = place / seating.per_server;
        seating.first_rail = place % seating.per_server;
    } else {
        seating.first_rail = channel % seating.per_server;
        seating.by_rails = is_hierarchical;
    }
    seating.zigzags = m_algorithm == Algorithm::ring;
    return seating;
}

std::vector<Phase> CollectiveSchedule::to_shares(const Seating& seating, std::uint32_t position,
                                                 bool clockwise) const {
    const Team all{m_members->size(), position};
    const std::uint32_t servers = all.size / seating.per_server;
    const std::uint32_t server = position % servers;
    switch (m_algorithm) {
    case Algorithm::ring:
        return {Phase::ring(all, clockwise)};
    case Algorithm::direct:
        return {Phase::direct(all)};
    case Algorithm::halving_doubling:
        return {Phase::halving(all)};
    case Algorithm::tree:
        return {Phase::reduce(all, TreeShape::binary, {0, all.size}),
                Phase::gather(all, TreeShape::binary).reversed()};
    default:
        return {
            Phase::direct({seating.per_server, position / servers, server, servers, {0, servers}}),
            Phase::ring({servers, server, position - server, 1, {position - server, 1}},
                        clockwise)};
    }
}

/// Trees and hierarchies go to one member of each server, and on from there along its rail.
std::vector<Phase> CollectiveSchedule::to_root(const Seating& seating, std::uint32_t position,
                                               bool in_other_tree) const {
    const std::uint32_t size = m_members->size();
    const bool gathers = m_collective == Collective::gather || m_collective == Collective::scatter;
    const auto phase = [&](const Team& team, TreeShape shape) {
        return gathers ? Phase::gather(team, shape) : Phase::reduce(team, shape, {0, size});
    };
    if (m_algorithm != Algorithm::tree && m_algorithm != Algorithm::hierarchical) {
        return {phase({size, position}, shape_of(m_algorithm))};
    }
    const bool is_tree = m_algorithm == Algorithm::tree;
    const std::uint32_t local = is_tree && seating.per_server == size ? 1 : seating.per_server;
    const std::uint32_t leader = position - position % local;
    std::vector<Phase> phases{phase({local, position - leader, leader, 1, {leader, 1}},
                                    is_tree ? TreeShape::chain : TreeShape::star)};
    if (position == leader) {
        phases.push_back(phase({size / local, position / local, 0, local, {0, local}},
                               in_other_tree ? TreeShape::other_binary : TreeShape::binary));
    }
    return phases;
}

std::vector<Phase> CollectiveSchedule::phases_for(const Seating& seating, std::uint32_t position,
                                                  bool in_other_tree) const {
    const Team all{m_members->size(), position};
    // Run backwards, a ring that goes the other way round uses the same links as the first.
    switch (m_collective) {
    case Collective::alltoall:
        return {Phase::exchange(all, m_algorithm == Algorithm::direct)};
    case Collective::sendrecv:
        return {Phase::pass_on(all)};
    case Collective::reducescatter:
        return to_shares(seating, position, true);
    case Collective::allgather:
        return backwards(to_shares(seating, position, false));
    case Collective::reduce:
    case Collective::gather:
        return to_root(seating, position, false);
    case Collective::broadcast:
    case Collective::scatter:
        return backwards(to_root(seating, position, false));
    default:
        if (m_algorithm == Algorithm::tree) {
            const std::vector<Phase> upwards = to_root(seating, position, in_other_tree);
            return joined(upwards, backwards(upwards));
        }
        return joined(to_shares(seating, position, true),
                      backwards(to_shares(seating, position, false)));
    }
}

Piece CollectiveSchedule::piece(std::uint64_t number, std::uint32_t rank) const {
    const std::uint64_t bytes = bytes_of_piece(number);
    const Seating seating = seating_for(static_cast<std::uint32_t>(number % m_channels));
    return {seating,
            phases_for(seating, seating.position_of(rank), number / m_channels % 2 == 1),
            bytes / m_members->size(),
            static_cast<std::uint32_t>(bytes % m_members->size()),
            m_split,
            rank};
}

bool can_run_as(Collective collective, Algorithm algorithm) {
    return !is_exchange(collective) || algorithm == Algorithm::automatic ||
           algorithm == Algorithm::ring || algorithm == Algorithm::direct;
}

double bus_bandwidth_factor(Collective collective, std::uint32_t ranks) {
    if (collective == Collective::broadcast || collective == Collective::reduce ||
        collective == Collective::sendrecv) {
        return 1;
    }
    const double share = static_cast<double>(ranks - 1) / ranks;
    return collective == Collective::allreduce ? 2 * share : share;
}

}  // namespace hcasim::traces
