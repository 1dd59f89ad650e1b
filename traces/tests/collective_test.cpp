#include <gmock/gmock.h>

#include <deque>
#include <map>
#include <set>
#include <utility>

#include "traces/libraries/mpi/contents.h"
#include "traces/patterns.h"

namespace hcasim::traces {
namespace {

/// For each block, how often it holds each rank's input.
using Buffer = std::vector<std::multiset<std::uint32_t>>;

/// Carries a piece out on symbols, with none of the player's code.
class Rehearsal {
public:
    Rehearsal(const CollectiveSchedule& schedule, std::uint64_t number) {
        const std::uint32_t ranks = schedule.members().size();
        for (std::uint32_t rank = 0; rank < ranks; ++rank) {
            pieces.push_back(schedule.piece(number, rank));
            buffers.emplace_back(ranks, std::multiset{rank});
        }
        kept.resize(ranks);
        std::vector<std::uint32_t> next(ranks);
        for (bool moved = true; std::exchange(moved, false);) {
            for (std::uint32_t rank = 0; rank < ranks; ++rank) {
                for (; next[rank] < pieces[rank].size() && step(rank, next[rank]); ++next[rank]) {
                    moved = true;
                }
            }
        }
        for (std::uint32_t rank = 0; rank < ranks; ++rank) {
            EXPECT_EQ(next[rank], pieces[rank].size()) << "rank " << rank << " is stuck";
        }
        for (const auto& [pair, messages] : m_wires) {
            EXPECT_TRUE(messages.empty());
        }
    }

    std::vector<Piece> pieces;
    std::vector<Buffer> buffers;
    std::vector<std::multiset<std::uint32_t>> kept;
    std::uint64_t bytes = 0;

private:
    bool step(std::uint32_t rank, std::uint32_t index) {
        const Transfer transfer = pieces[rank].at(index);
        const auto first = buffers[rank].begin() + transfer.blocks.first;
        if (transfer.is_send()) {
            m_wires[{rank, pieces[rank].rank_of(transfer)}].emplace_back(
                transfer.blocks.first, Buffer(first, first + transfer.blocks.count));
            bytes += pieces[rank].bytes_of(transfer.blocks);
            return true;
        }
        auto& wire = m_wires[{pieces[rank].rank_of(transfer), rank}];
        if (wire.empty()) {
            return false;
        }
        const auto& [offset, blocks] = wire.front();
        EXPECT_EQ(offset, transfer.blocks.first);
        EXPECT_EQ(blocks.size(), transfer.blocks.count);
        for (std::uint32_t block = 0; block < blocks.size(); ++block) {
            if (transfer.action == Transfer::Action::copy) {
                first[block].clear();
            }
            (transfer.action == Transfer::Action::keep ? kept[rank] : first[block])
                .insert(blocks[block].begin(), blocks[block].end());
        }
        wire.pop_front();
        return true;
    }

    std::map<std::pair<std::uint32_t, std::uint32_t>, std::deque<std::pair<std::uint32_t, Buffer>>>
        m_wires;
};

/// As the MPI standard defines each.
void expect_result(Collective collective, const Rehearsal& run, std::uint32_t rank,
                   std::uint32_t root) {
    const auto ranks = static_cast<std::uint32_t>(run.buffers.size());
    std::multiset<std::uint32_t> all;
    Buffer gathered;
    for (std::uint32_t position = 0; position < ranks; ++position) {
        all.insert(position);
        gathered.push_back({run.pieces[rank].seating.rank_at(position)});
    }
    const Buffer& buffer = run.buffers[rank];
    const auto& own = buffer[run.pieces[rank].seating.position_of(rank)];
    if (collective == Collective::reducescatter) {
        EXPECT_EQ(own, all);
    } else if (collective == Collective::scatter) {
        EXPECT_EQ(own, std::multiset{root});
    } else if (collective == Collective::broadcast) {
        EXPECT_EQ(buffer, Buffer(ranks, {root}));
    } else if (collective == Collective::allgather ||
               (collective == Collective::gather && rank == root)) {
        EXPECT_EQ(buffer, gathered);
    } else if (collective == Collective::alltoall) {
        all.erase(rank);
        EXPECT_EQ(run.kept[rank], all);
    } else if (collective == Collective::sendrecv) {
        EXPECT_EQ(run.kept[rank].size(), ranks);
    } else if (!has_root(collective) || rank == root) {
        EXPECT_EQ(buffer, Buffer(ranks, all));
    }
}

struct Case {
    std::uint32_t ranks = 0;
    std::uint32_t per_server = 1;
    Collective collective = Collective::allreduce;
    Algorithm algorithm = Algorithm::ring;
    std::uint64_t bytes = 0;
};

/// Gives the bytes that all members send.
std::uint64_t rehearse(const Case& test) {
    const Graph graph{.ranks = test.ranks, .groups = {{"all", test.ranks}}};
    std::vector<std::uint32_t> servers;
    for (std::uint32_t rank = 0; rank < test.ranks && test.per_server > 1; ++rank) {
        servers.push_back(rank / test.per_server);
    }
    Scheduler scheduler(graph, servers, {.algorithm = test.algorithm}, Rate::gbps(400));
    const std::uint32_t root = has_root(test.collective) ? test.ranks * 2 / 3 : 0;
    const CollectiveSchedule schedule =
        scheduler.schedule({.collective = test.collective, .peer = root, .bytes = test.bytes}, 0);
    std::uint64_t sent = 0;
    std::uint64_t covered = 0;
    for (std::uint64_t number = 0; number < schedule.pieces(); ++number) {
        const Rehearsal run(schedule, number);
        for (std::uint32_t rank = 0; rank < test.ranks; ++rank) {
            expect_result(test.collective, run, rank, root);
        }
        sent += run.bytes;
        covered += run.pieces[0].offset_of(test.ranks);
    }
    EXPECT_EQ(covered, test.ranks == 1 || test.collective == Collective::barrier ? 0 : test.bytes);
    return sent;
}

TEST(Collectives, EachAlgorithmGivesWhatMpiDefinesAtAnyRankCount) {
    for (std::size_t kind = 0; kind < collective_names().size(); ++kind) {
        for (std::size_t algorithm = 0; algorithm < algorithm_names().size(); ++algorithm) {
            for (const std::uint32_t ranks : {1, 2, 3, 5, 6, 7, 12, 13, 16}) {
                for (const std::uint32_t per_server : {1, 3, 4}) {
                    SCOPED_TRACE(collective_names()[kind] + " by " + algorithm_names()[algorithm] +
                                 " over " + std::to_string(ranks) + "/" +
                                 std::to_string(per_server));
                    rehearse({ranks, per_server, static_cast<Collective>(kind),
                              static_cast<Algorithm>(algorithm), per_server == 4 ? 400'009U : 5U});
                    ASSERT_FALSE(HasFailure());
                }
            }
        }
    }
}

TEST(Collectives, MoveTheTextbookBytes) {
    for (const std::uint32_t ranks : {2, 3, 7, 16}) {
        for (const std::uint64_t bytes : {1, 1001, 4096}) {
            for (const Algorithm algorithm :
                 {Algorithm::ring, Algorithm::tree, Algorithm::direct, Algorithm::halving_doubling,
                  Algorithm::hierarchical}) {
                EXPECT_EQ(rehearse({ranks, 1, Collective::allreduce, algorithm, bytes}),
                          2 * (ranks - 1) * bytes);
                EXPECT_EQ(rehearse({ranks, 1, Collective::broadcast, algorithm, bytes}),
                          (ranks - 1) * bytes);
            }
            EXPECT_EQ(rehearse({ranks, 1, Collective::allgather, Algorithm::ring, bytes}),
                      (ranks - 1) * bytes);
            EXPECT_EQ(rehearse({ranks, 1, Collective::alltoall, Algorithm::direct, bytes}),
                      (ranks - 1) * bytes);
        }
    }
}

TEST(Collectives, NoMemberHasChildrenInBothOfTheDoubleTrees) {
    for (std::uint32_t ranks = 2; ranks <= 64; ranks += 2) {
        for (std::uint32_t rank = 0; rank < ranks; ++rank) {
            const auto has_children = [&](TreeShape shape) {
                return !Phase::reduce({ranks, rank}, shape, {}).at(0).is_send();
            };
            EXPECT_FALSE(has_children(TreeShape::binary) && has_children(TreeShape::other_binary))
                << rank << " of " << ranks;
        }
    }
}

TEST(Collectives, TheCheckOfASumSeesAMissingARepeatedAndAWrongInput) {
    const Graph graph{.ranks = 2, .groups = {{"all", 2}}};
    Scheduler scheduler(graph, {}, {}, Rate::gbps(400));
    const CollectiveSchedule schedule =
        scheduler.schedule({.collective = Collective::reduce, .bytes = 99}, 0);
    const Piece piece = schedule.piece(0, 0);
    const auto is_right_after = [&](const std::vector<std::uint64_t>& seeds) {
        Contents root(piece, 0, 1);
        for (const std::uint64_t seed : seeds) {
            root.take(piece, piece.at(0), Contents(piece, 1, seed).bytes_of(piece, {0, 2}));
        }
        return root.is_right(schedule, piece, Pattern::sum_of(schedule.members()));
    };
    EXPECT_TRUE(is_right_after({1}));
    EXPECT_FALSE(is_right_after({}));
    EXPECT_FALSE(is_right_after({1, 1}));
    EXPECT_FALSE(is_right_after({1000}));
}

TEST(Patterns, APermutationHasNoFixedPointAndFollowsItsSeed) {
    std::set<std::uint32_t> first_destinations;
    for (std::uint64_t seed = 0; seed < 50; ++seed) {
        const Graph graph = permutation(5, Bytes{1}, seed);
        std::set<std::uint32_t> destinations;
        for (const Flow& flow : graph.flows) {
            EXPECT_NE(flow.source, flow.destination);
            destinations.insert(flow.destination);
        }
        EXPECT_EQ(destinations.size(), 5);
        first_destinations.insert(graph.flows[0].destination);
    }
    EXPECT_EQ(first_destinations.size(), 4);
}

TEST(Patterns, PoissonStartsHaveTheMeanGap) {
    const Graph graph = poisson(2, SizeDistribution(Bytes{1}), 10'000, Time::us(1), 1);
    EXPECT_NEAR(graph.flows.back().start.in_us(), 10'000, 400);
}

}  // namespace
}  // namespace hcasim::traces
