#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Completions : StageTest {
    static constexpr std::uint64_t kRing = 0x3000;

    /// CQ 1 has two entries.
    Completions() {
        hca_object cq{};
        cq.as.cq = {.ring = kRing, .consumer_record = kRecord, .log_size = 1};
        store(HCA_CQ, 1, cq);
    }

    void complete(std::initializer_list<std::uint64_t> ids) {
        for (const std::uint64_t id : ids) {
            Completion* completion = core.completions.acquire();
            *completion = {1, {.id = id, .qp = 5}};
            source.send(completion);
        }
    }

    CompletionUnit stage{"stage", core, {contexts, roles, roles, roles}};
    Source<Completion*> source{stage.completions};
    FakeMemory memory{stage.dma};
};

TEST_F(Completions, ARingThatLooksFullIsReadAndThenWrapsWithTheOtherPhase) {
    complete({10, 11, 12});
    run();
    EXPECT_EQ(memory.load<hca_cqe>(kRing).id, 10);
    EXPECT_EQ(memory.load<hca_cqe>(kRing).flags, HCA_CQE_PHASE);
    ASSERT_EQ(memory.reads.size(), 1);
    memory.store<std::uint32_t>(kRecord, 1);
    memory.finish_read(0);
    EXPECT_THAT(run(), IsEmpty());
    EXPECT_EQ(memory.load<hca_cqe>(kRing).id, 12);
    EXPECT_EQ(memory.load<hca_cqe>(kRing).flags, 0);
}

TEST_F(Completions, AnOverrunIsACqErrorAndFatalToTheQp) {
    make_qp(5);
    complete({10, 11, 12});
    run();
    memory.finish_read(0);
    EXPECT_THAT(run(), ElementsAre("event 0", "fatal 5"));
    EXPECT_EQ(memory.load<hca_cqe>(kRing).id, 10);
}

TEST_F(Completions, OnlyAnArmedCqIsPassedOn) {
    complete({10});
    EXPECT_THAT(run(), IsEmpty());
    contexts.cq(1)->arming = Arming::any;
    complete({11});
    EXPECT_THAT(run(), ElementsAre("armed_cq 1"));
}

}  // namespace
}  // namespace hcasim::hca::test
