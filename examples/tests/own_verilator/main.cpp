#include <functional>

#include "testbenches/fitting.h"
#include "testbenches/simulation.h"
#include "testbenches/trace_workload.h"
#include "traces/patterns.h"

int count_around(const std::function<void()>& between);

int sc_main(int /*argc*/, char** /*argv*/) {
    using namespace hcasim;
    bench::Result result;
    const int count = count_around([&result] {
        bench::Config given;
        given.rtl.blocks = {rtl::Stage::responder};
        bench::Config config = given.for_run(wire::Network::infiniband);
        bench::TraceWorkload flows(traces::permutation(2, Bytes::kib(64), 1), config);
        bench::fit_fabric(config, flows);
        result = bench::Simulation(config, flows).run();
    });
    const bool ran_rtl = result.rtl && result.rtl->blocks.at(0).cycles > 0;
    return result.status == bench::RunStatus::ok && ran_rtl && count == 2 ? 0 : 1;
}

int main(int argc, char** argv) {
    return hcasim::kernel::run_sc_main(argc, argv);
}
