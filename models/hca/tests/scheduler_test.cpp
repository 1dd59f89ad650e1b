#include "models/hca/tests/bench.h"

namespace hcasim::hca::test {
namespace {

struct Scheduling : StageTest {
    /// A turn takes four frames of a little over 4 KiB, so two fit.
    Scheduling() : StageTest({.core = {.transmit_buffer = Bytes::kib(40)}}) {}

    QueuePair& ring(std::uint32_t number) {
        QueuePair& qp = make_qp(number);
        add_write(qp, 1 << 20);
        source.send(&qp);
        return qp;
    }

    std::vector<std::uint32_t> order() const {
        std::vector<std::uint32_t> numbers;
        numbers.reserve(sink.items.size());
        for (const Grant& grant : sink.items) {
            numbers.push_back(grant.qp->number);
        }
        return numbers;
    }

    Scheduler stage{"stage", core, {caches, roles, roles}};
    Source<QueuePair*> source{stage.doorbells};
    Sink<Grant> sink{"sink", calendar, stage.grants.output()};
};

TEST_F(Scheduling, TurnsGoRoundWhileTheTransmitBufferHasRoom) {
    for (const std::uint32_t number : {5, 6, 7}) {
        ring(number);
    }
    run();
    EXPECT_THAT(order(), ElementsAre(5, 6));
    stage.take_back(sink.items[0]);
    run();
    stage.take_back(sink.items[1]);
    run();
    EXPECT_THAT(order(), ElementsAre(5, 6, 7, 5));
}

TEST_F(Scheduling, AQpWithNothingToDoGetsNoTurn) {
    source.send(&make_qp(5));
    run();
    EXPECT_THAT(order(), IsEmpty());
}

TEST_F(Scheduling, ARateLimitSpacesAQpsTurns) {
    QueuePair& qp = ring(5);
    qp.context.rate_limit_mbps = 1000;
    stage.configure(qp);
    run();
    // 2,000 bytes take 16 us at 1 Gb/s, counted from the start.
    Grant grant = sink.items.at(0);
    grant.bytes -= 2000;
    stage.take_back(grant);
    run();
    EXPECT_THAT(sink.times_ns, ElementsAre(8, 16'000));
}

}  // namespace
}  // namespace hcasim::hca::test
