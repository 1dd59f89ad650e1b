#include "models/kernel/kernel.h"

#include <gmock/gmock.h>

#include "models/kernel/input.h"
#include "models/kernel/output.h"

namespace hcasim::kernel {
namespace {

using testing::ElementsAre;

struct TwoStages : Stage {
    TwoStages(const sc_core::sc_module_name& name, Calendar& shared, StageTiming timing)
        : Stage(name, shared),
          input(*this, "input", timing, Callback<int&>::to<&TwoStages::handle>(this)) {
        connect(output, input);
    }

    void handle(int& item) {
        if (item < 0) {
            throw InputError("negative");
        }
        if (accepting) {
            input.pop();
            items.push_back(item);
            times_ns.push_back(calendar().now().in_ns());
            systemc_ns.push_back(from_sc_time(sc_core::sc_time_stamp()).in_ns());
        }
    }

    Output<int> output;
    Input<int> input;
    bool accepting = true;
    std::vector<int> items;
    std::vector<double> times_ns;
    std::vector<double> systemc_ns;
};

struct Queue : testing::Test {
    Queue() { sc_core::sc_start(sc_core::SC_ZERO_TIME); }

    Kernel kernel{"kernel"};
    TwoStages stages{"stages", kernel.calendar(), {Time::ns(10), Time::ns(2), 3}};
};

TEST_F(Queue, LatencyIntervalAndDepthSetThePace) {
    for (int item = 0; item < 5; ++item) {
        stages.output.send(item);
    }
    kernel.run();
    // Three fit at once. The others enter as those leave, and then take the whole latency.
    EXPECT_THAT(stages.times_ns, ElementsAre(10, 12, 14, 20, 22));
    EXPECT_EQ(stages.systemc_ns, stages.times_ns);
}

TEST_F(Queue, WhatIsSentAfterRunningUntilATimeEntersAtThatTime) {
    stages.output.send(0);
    kernel.run_until(Time::ns(100));
    EXPECT_EQ(kernel.calendar().now(), Time::ns(100));
    stages.output.send(1);
    kernel.run_until(Time::ns(200));
    EXPECT_THAT(stages.times_ns, ElementsAre(10, 110));
}

TEST_F(Queue, AStalledStagePushesBackAndLosesNothing) {
    stages.accepting = false;
    for (int item = 0; item < 4; ++item) {
        EXPECT_EQ(stages.output.blocked(), item >= 3);
        stages.output.send(item);
    }
    kernel.run();
    EXPECT_TRUE(stages.items.empty());

    stages.accepting = true;
    stages.input.resume();
    kernel.run();
    EXPECT_THAT(stages.items, ElementsAre(0, 1, 2, 3));
    EXPECT_FALSE(stages.output.blocked());
}

TEST_F(Queue, MonitorsSeeEachArrivalAndEachChangeOfStatus) {
    using enum QueueState;
    std::vector<int> seen;
    std::vector<QueueStatus> changes;
    stages.input.watch([&seen](int item) { seen.push_back(item); });
    stages.queues().at(0)->watch_status(
        [&changes](const QueueStatus& status) { changes.push_back(status); });
    stages.accepting = false;
    stages.output.send(7);
    kernel.run();
    stages.accepting = true;
    stages.input.resume();
    kernel.run();
    EXPECT_THAT(seen, ElementsAre(7));
    EXPECT_THAT(changes, ElementsAre(QueueStatus{1, busy}, QueueStatus{1, stalled},
                                     QueueStatus{1, busy}, QueueStatus{0, idle}));
}

TEST_F(Queue, AnExceptionKeepsItsType) {
    stages.output.send(-1);
    EXPECT_THROW(kernel.run(), InputError);
}

}  // namespace
}  // namespace hcasim::kernel
