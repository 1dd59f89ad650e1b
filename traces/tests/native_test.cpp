#include "traces/tests/load_text.h"

namespace hcasim::traces {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string graph_text(const std::string& statements) {
    return "hcasim-graph 1\nranks 4\n" + statements;
}

TEST(NativeGraph, StatementsFollowEachOtherUnlessTheySayOtherwise) {
    const Graph graph = load_text(graph_text(R"(rank all
        a: compute 1us
        b: async allreduce 1KiB
        compute 2us stream 3
        wait b
        send 8 to -1 tag 5
        c: async recv 8 from any tag any after nothing
        barrier after a, z with c
        z: async compute 1ns after nothing)"));
    EXPECT_THAT(edges_of(graph.program_of(3)),
                ElementsAre("0>1", "0>2", "0>5", "1>3", "2>3", "4=5", "6>5"));
    const auto& operations = graph.program_of(3).operations();
    EXPECT_EQ(operations[1].bytes, 1024);
    EXPECT_EQ(operations[2].stream, 3);
    EXPECT_EQ(graph.peer_of(operations[3], 0), 3);
    EXPECT_EQ(graph.tags[operations[3].index], 5);
    EXPECT_EQ(operations[4].index, kAny);

    const Graph again = load_text(text_of(graph));
    EXPECT_EQ(edges_of(again.program_of(0)), edges_of(graph.program_of(0)));
    EXPECT_EQ(text_of(again), text_of(graph));
}

TEST(NativeGraph, OneTextServesAnyNumberOfRanks) {
    const std::string text =
        "hcasim-graph 1\ngroup dp size rest stride 2\nrank all\nallreduce 8 group dp";
    EXPECT_THAT(members_of(load_text(text, {.ranks = 6}), 3, 0), ElementsAre(1, 3, 5));
    EXPECT_THAT(refusal_of_text(text), HasSubstr("--ranks N"));
    EXPECT_THAT(refusal_of_text(text, {.ranks = 5}), HasSubstr("2: 5 ranks cannot be split"));
}

TEST(NativeGraph, RefusalsNameTheLineAndTheCause) {
    for (const auto& [statements, cause] : std::vector<std::pair<std::string, std::string>>{
             {"", "the file ends before the first 'rank'"},
             {"compute 1us", "3: expected group or rank"},
             {"rank 4", "3: there is no rank 4"},
             {"rank 0-2\nrank 2", "4: rank 2 already has a block"},
             {"rank 0\ncompute 5", "4: a time:"},
             {"rank 0\nalreduce 5", "did you mean 'allreduce'"},
             {"rank 0\nsend 5 to 1 root 2", "4: 'root' does not belong here"},
             {"rank 0\nwait x", "4: this rank has no operation labelled 'x'"},
             {"rank 0\na: barrier after b\nb: barrier", "4: dependency cycle: 'a' (line 4)"},
             {"rank all\nreduce 5 root 4", "4: the root is a position in the group, from 0 to 3"},
             {"rank all\nbarrier group x", "4: no group 'x'"},
             {"group g ranks 0,0", "3: rank 0 is listed twice"},
             {"group g ranks 0,1\nrank all\nbarrier group g", "it is no member of group g"},
             {"rank 0-2\nallreduce 8\nrank 3\nallreduce 9",
              "but rank 3 has allreduce of 9 bytes, at line 6"},
             {"rank 0-2\nbarrier", "but rank 3 has only 0"},
             {"rank 0\nsend 20TB to 1", "4: this operation has more than 16 TiB"}}) {
        EXPECT_THAT(refusal_of_text(graph_text(statements)), HasSubstr(cause));
    }
    EXPECT_THAT(refusal_of_text("hcasim-graph 2\n"), HasSubstr("1: the graph's version is 2"));
}

}  // namespace
}  // namespace hcasim::traces
