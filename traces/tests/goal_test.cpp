#include "traces/tests/load_text.h"

namespace hcasim::traces {
namespace {

using testing::HasSubstr;

TEST(Goal, ReadsOperationsOptionsAndBothKindsOfDependency) {
    const Graph graph = load_text(R"(// before
num_ranks 2 /* over
two lines */
rank 0 {
  b irequires a
  a: send 192b to 1 tag 4000000000 nic 0
  b: calc 1.5 cpu 3
  c: recv 8b from -1 tag -1
  c requires b
}
rank 1 { recv 192b from 0 })");
    const Program& program = graph.programs.at(0);
    const std::deque<Operation>& operations = program.operations();
    ASSERT_EQ(operations.size(), 3);
    EXPECT_EQ(operations[0].bytes, 192);
    EXPECT_EQ(operations[0].line, 6);
    EXPECT_EQ(graph.tags.at(operations[0].index), 4'000'000'000);
    EXPECT_EQ(operations[1].duration, Time::ps(1500));
    EXPECT_EQ(operations[1].stream, 3);
    EXPECT_EQ(operations[2].peer, kAny);
    EXPECT_EQ(operations[2].index, kAny);
    EXPECT_TRUE(program.after(0)[0].on_start);
    EXPECT_FALSE(program.after(1)[0].on_start);
    EXPECT_EQ(graph.tags.at(graph.programs[1].operations().at(0).index), 0);
}

TEST(Goal, RefusalsNameTheLineAndTheCause) {
    const auto refusal = [](const std::string& body) {
        return refusal_of_text("num_ranks 2\nrank 0 {\n" + body);
    };
    EXPECT_EQ(refusal("a: send 1b to 2\n}"), "3: there is no rank 2: num_ranks is 2");
    EXPECT_EQ(refusal("a: send 1b to"), "3: the line ends where a rank should be");
    EXPECT_EQ(refusal("a: calc 1\na: calc 1\n}"), "4: label 'a' is already used at line 3");
    EXPECT_EQ(refusal("a: calc 1\na requires z\n}"), "4: this rank has no operation labelled 'z'");
    EXPECT_THAT(refusal("a: calc 1\n"), HasSubstr("ends inside the block of rank 0"));
    EXPECT_THAT(refusal("a: send 1b to 1\n}"), HasSubstr("3: rank 1 has no block"));
    EXPECT_THAT(refusal("a: calc -5\n}"), HasSubstr("3: the time is '-5'"));
    EXPECT_THAT(refusal("a: put 1b\n}"), HasSubstr("3: expected send, recv, calc"));
    EXPECT_THAT(refusal("}\nrank 0 {}"), HasSubstr("4: rank 0 already has a block"));
    EXPECT_THAT(refusal_of_text("num_ranks 1000000000000"),
                HasSubstr("1: num_ranks is 1000000000000"));
    EXPECT_THAT(refusal_of_text("num_ranks 1\nrank 0 {}", {.ranks = 4}), HasSubstr("has 1 ranks"));
}

TEST(Goal, ACycleIsSpelledOut) {
    EXPECT_EQ(refusal_of_text("num_ranks 1\nrank 0 {\nz: calc 1\na: calc 1\nb: calc 1\n"
                              "z requires a\na requires b\nb irequires a\n}"),
              "4: dependency cycle: 'a' (line 4) requires 'b' (line 5) requires 'a'");
}

}  // namespace
}  // namespace hcasim::traces
