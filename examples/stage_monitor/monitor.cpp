// A testbench that watches the inside of one adapter in a cluster of 32. It is built as a shared
// object. Given a name, it also writes the adapter's queues to NAME.vcd.

#include "monitor.h"

#include <iostream>

#include "models/hca/pipeline/pipeline.h"
#include "testbenches/fitting.h"
#include "testbenches/simulation.h"
#include "testbenches/trace_workload.h"
#include "traces/patterns.h"

using namespace hcasim;

int sc_main(int argc, char** argv) {
    constexpr std::uint32_t kHost = 20;
    constexpr Bytes kSize = Bytes::kib(64);
    const bench::Config defaults;
    bench::Config config = defaults.for_run(wire::Network::infiniband);
    bench::TraceWorkload flows(traces::permutation(32, kSize, 1), config);
    bench::fit_fabric(config, flows);
    bench::Simulation simulation(config, flows);
    hca::Hca& adapter = simulation.cluster().hca(kHost);
    const Calendar& calendar = simulation.cluster().calendar();

    // How long each packet takes from the DMA read engine's queue to the port's.
    std::map<const wire::Packet*, Time> entered;
    std::uint32_t packets = 0;
    Time longest;
    adapter.pipeline().dma_read.jobs.watch(
        [&](const hca::ReadJob& job) { entered[job.packet] = calendar.now(); });
    adapter.pipeline().port.packets.watch([&](const wire::Packet* packet) {
        ++packets;
        longest = std::max(longest, calendar.now() - entered.at(packet));
    });

    std::uint64_t bytes_read = 0;
    adapter.pipeline().dma_read.dma.watch([&](const pcie::Dma& dma) { bytes_read += dma.length; });

    adapter.pipeline().supervisor.set_verbosity(sc_core::SC_MEDIUM);
    sc_core::sc_trace_file* waves = argc > 1 ? sc_core::sc_create_vcd_trace_file(argv[1]) : nullptr;
    if (waves != nullptr) {
        sc_trace(waves, adapter, adapter.name());
    }
    const bench::Result result = simulation.run();
    if (waves != nullptr) {
        sc_core::sc_close_vcd_trace_file(waves);
    }

    std::cout << "host" << kHost << " read " << bytes_read << " bytes for " << packets
              << " packets, of which the slowest took " << longest.in_ns() << " ns\n";
    const bool saw_all = bytes_read == kSize.count() && packets == 16;
    return result.status == bench::RunStatus::ok && saw_all ? 0 : 1;
}

int run_monitor(int argc, char** argv) {
    return kernel::run_sc_main(argc, argv);
}
