// A testbench that gives one host a DMA read engine of its own, to see what overlapping reads is
// worth. Two hosts send each other a message, and the one with the simpler engine takes longer.

#include <iostream>

#include "models/hca/pipeline/pipeline.h"
#include "testbenches/fitting.h"
#include "testbenches/simulation.h"
#include "testbenches/trace_workload.h"
#include "traces/patterns.h"

namespace {

using namespace hcasim;

/// Reads one piece of payload at a time, and needs no buffer for putting packets in order.
class SerialReadEngine final : public hca::DmaReadEngine {
public:
    using DmaReadEngine::DmaReadEngine;

private:
    enum class Step : std::uint8_t { idle, reading, read };

    /// A job that is not popped is offered again after resume().
    void on_job(hca::ReadJob& job) override {
        if (m_step == Step::idle && job.source.length > 0) {
            m_step = Step::reading;
            std::byte* into =
                job.source.has_bytes ? job.packet->payload.data() + job.offset : nullptr;
            dma.read(job.source.address, job.source.length, into, 0, job.source.function);
        }
        if (m_step == Step::reading || packets.blocked()) {
            return;
        }
        m_step = Step::idle;
        jobs.pop();
        if (job.last) {
            packets.send(job.packet);
        }
    }

    void on_read(std::uint32_t /*cookie*/) override {
        m_step = Step::read;
        jobs.resume();
    }

    void forward_whole_packets() override { jobs.resume(); }

    Step m_step = Step::idle;
};

}  // namespace

int sc_main(int /*argc*/, char** /*argv*/) {
    hca::StageFactories stages;
    stages.dma_read = [](const char* name, hca::Core& core, const auto& needs) {
        return core.address == 1 ? std::make_unique<SerialReadEngine>(name, core, needs) : nullptr;
    };
    bench::Config given;
    given.payload = true;
    given.hca.stages = std::make_shared<hca::StageFactories>(stages);

    bench::Config config = given.for_run(wire::Network::infiniband);
    bench::TraceWorkload flows(traces::permutation(2, Bytes::mib(1), 1), config);
    bench::fit_fabric(config, flows);
    const bench::Result result = bench::Simulation(config, flows).run();

    std::array<double, 2> gbps{};
    for (const bench::FlowResult& flow : result.flows) {
        gbps.at(flow.source) = 8 * static_cast<double>(flow.bytes) / flow.duration.in_ns();
    }
    std::cout << "built-in engine: " << gbps[0] << " Gb/s\nserial engine:   " << gbps[1]
              << " Gb/s\n";
    // Each packet of 4 KiB waits for a round trip over PCIe of at least 1,050 ns.
    const bool is_as_expected = gbps[0] > 300 && gbps[1] > 20 && gbps[1] < 8 * 4096 / 1050.0;
    return result.status == bench::RunStatus::ok && is_as_expected ? 0 : 1;
}

int main(int argc, char** argv) {
    return kernel::run_sc_main(argc, argv);
}
