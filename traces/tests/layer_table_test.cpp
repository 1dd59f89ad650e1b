#include "traces/tests/load_text.h"

namespace hcasim::traces {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Operation> collectives_of(const Graph& graph) {
    const std::deque<Operation>& all = graph.program_of(0).operations();
    std::vector<Operation> operations(all.begin(), all.end());
    std::erase_if(operations,
                  [](const Operation& operation) { return operation.kind != Kind::collective; });
    return operations;
}

std::vector<std::uint32_t> members(const Group& group, std::uint32_t rank) {
    std::vector<std::uint32_t> ranks;
    for (std::uint32_t position = 0; position < group.size; ++position) {
        ranks.push_back(group.member(rank, position));
    }
    return ranks;
}

TEST(LayerTable, GroupsFollowTensorPipelineAndExpertParallelism) {
    const Graph graph = load_text(
        "HYBRID_TRANSFORMER_FWD_IN_BCKWD model_parallel_NPU_group: 4 ep: 2 pp: 2 all_gpus: 32 "
        "checkpoints: 1 0 pp_comm 5\n2\n"
        "a -1 1 ALLGATHER 64 1 NONE 0 1 ALLREDUCE 64 1\n"
        "b -1 1 ALLTOALL_EP 64 1 NONE 0 1 ALLREDUCE_DP_EP 64 1\n");
    const std::vector<Operation> collectives = collectives_of(graph);
    ASSERT_EQ(collectives.size(), 4);
    EXPECT_THAT(members(graph.groups[collectives[0].group], 21), ElementsAre(20, 21, 22, 23));
    EXPECT_THAT(members(graph.groups[collectives[1].group], 21), ElementsAre(17, 21));
    EXPECT_THAT(members(graph.groups[collectives[2].group], 21), ElementsAre(21, 29));
    EXPECT_THAT(members(graph.groups[collectives[3].group], 21), ElementsAre(17, 21, 25, 29));
    EXPECT_EQ(collectives[0].bytes, 64);
    EXPECT_TRUE(graph.notes.empty());
}

TEST(LayerTable, AnAstraAllGatherStatesOneRanksPart) {
    const Graph graph =
        load_text("MODEL\n1\na -1 1 ALLGATHER 100 1 NONE 0 1 NONE 0 1", {.ranks = 8});
    EXPECT_EQ(collectives_of(graph).at(0).bytes, 800);
}

TEST(LayerTable, RefusalsNameTheLineAndTheCause) {
    const std::string row = "a -1 1 NONE 0 1 NONE 0 1 ALLREDUCE 8 1\n";
    const TraceOptions six{.ranks = 6};
    EXPECT_THAT(refusal_of_text("DATA\n1\n" + row), HasSubstr("give --ranks N"));
    EXPECT_THAT(refusal_of_text("DATA\n2\n" + row, six),
                HasSubstr("3: the file ends after 1 of its 2 layers"));
    EXPECT_THAT(refusal_of_text("DATA\n1\na -1 1 NONE", six),
                HasSubstr("3: a layer has 12 fields"));
    EXPECT_THAT(refusal_of_text("DATA\n1\na -1 1 ALLREDUSE 8 1 NONE 0 1 NONE 0 1", six),
                HasSubstr("did you mean 'allreduce'"));
    EXPECT_THAT(refusal_of_text("HYBRID_TRANSFORMER model_parallel_NPU_group: 4\n1\n" + row, six),
                HasSubstr("a multiple of 4"));
    EXPECT_THAT(refusal_of_text("HYBRID_DATA_MODEL\n1\n" + row, six),
                HasSubstr("3: this layer is model- and"));
}

}  // namespace
}  // namespace hcasim::traces
