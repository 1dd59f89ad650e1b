// Makes the adapters send every opcode that they can, and captures them.
// Usage: every_opcode FILE [KEY=VALUE]...

#include <fstream>

#include "models/wire/simulated_frame.h"
#include "testbenches/cluster/watchers.h"
#include "testbenches/config/config_file.h"
#include "testbenches/tests/rig.h"

namespace hcasim::bench::test {
namespace {

void post_each(Rig& rig, const std::vector<hca_send_opcode>& opcodes,
               const std::vector<std::uint32_t>& lengths) {
    for (const hca_send_opcode opcode : opcodes) {
        for (const std::uint32_t length : lengths) {
            host::SendRequest request = rig.remote(opcode);
            request.immediate = rig.await(rig.server.driver->register_region(
                                              rig.server.pd, 0, 1, HCA_ACCESS_REMOTE_INVALIDATE))
                                    .key;
            rig.server.post_receive(0, {rig.server.at(0, 20'000)});
            rig.client.post(request, {rig.client.at(0, length)});
            rig.run_for();
        }
    }
}

void send_everything(Rig& rig) {
    const std::vector<std::uint32_t> lengths{0, 101, 10'001};
    const std::vector unreliable{HCA_WR_SEND, HCA_WR_SEND_WITH_IMMEDIATE, HCA_WR_WRITE,
                                 HCA_WR_WRITE_WITH_IMMEDIATE};
    rig.client.write(0, pattern(1, 20'000));
    rig.connect();
    post_each(rig, unreliable, lengths);
    post_each(rig, {HCA_WR_SEND_WITH_INVALIDATE, HCA_WR_READ}, lengths);
    post_each(rig, {HCA_WR_COMPARE_SWAP, HCA_WR_FETCH_ADD}, {8});

    rig.connect({.service = HCA_UC});
    post_each(rig, unreliable, lengths);

    rig.connect({.service = HCA_UD}, {.qkey = 7});
    for (const hca_send_opcode opcode : {HCA_WR_SEND, HCA_WR_SEND_WITH_IMMEDIATE}) {
        rig.client.post(
            {.opcode = opcode, .remote_address = 1, .rkey = 7, .dest_qp = rig.server.qp->number()},
            {rig.client.at(0, 101)});
    }

    rig.connect({}, {.policy = {.recovery = HCA_SELECTIVE}});
    rig.cluster.hca(1).faults().add(
        {.fault = link::Fault::reorder, .opcode = wire::Opcode::write_first});
    post_each(rig, {HCA_WR_WRITE, HCA_WR_WRITE_WITH_IMMEDIATE}, {10'001});

    // An RNR NAK and a NAK.
    rig.connect({}, {.policy = {.rnr_retry = 0}});
    rig.client.post({}, {});
    rig.server.post({.opcode = HCA_WR_READ}, {rig.server.at(0, 8)});
    rig.run_for();
}

}  // namespace
}  // namespace hcasim::bench::test

int sc_main(int argc, char** argv) {
    using namespace hcasim;
    std::vector<bench::Setting> settings;
    for (const std::string word : std::span(argv, argc).subspan(2)) {
        settings.push_back({word.substr(0, word.find('=')), word.substr(word.find('=') + 1), word});
    }
    bench::Config config = bench::make_config(settings);
    config = config.for_run(config.nets.front());
    bench::test::Rig rig(config);
    std::ofstream file(argv[1], std::ios::binary);
    const auto append = [&file](wire::OctetSpan bytes) {
        file.write(reinterpret_cast<const char*>(bytes.data()),
                   static_cast<std::streamsize>(bytes.size()));
    };
    const bench::PortCapture capture(rig.cluster, config, {0, fabric::CableEnd::host(0)}, append);
    bench::test::send_everything(rig);
    if (config.nets.front() == wire::Network::roce_v2) {
        // A pair has no switch that could call for one.
        const wire::Packet cnp{.destination = 1, .entropy = 0xC000, .header = wire::cnp_header(2)};
        append(wire::CaptureWriter(true, 1000)
                   .record(rig.cluster.calendar().now(),
                           wire::bytes_of(cnp, config.hca.link.framing)));
    }
    return testing::UnitTest::GetInstance()->Failed() ? 1 : 0;
}

int main(int argc, char** argv) {
    return hcasim::kernel::run_sc_main(argc, argv);
}
