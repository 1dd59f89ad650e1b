// Kineto's and Chakra's files. A time is the computation plus the bytes at about 49 GB/s.

#include "testbenches/tests/inputs/inputs.h"
#include "traces/tests/chakra_bytes.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;

namespace chakra = traces::chakra;

TEST(KinetoFiles, RcclsKernelsCommunicate) {
    const Json run = expect_replay("files/kineto_rccl_kernel.json", 590);
    EXPECT_EQ(run["compute_ns"], 500'000);
    EXPECT_EQ(run["collectives"][0]["bytes"], 4 << 20);
    EXPECT_EQ(run["measured_time_ns"], 800'000);
    EXPECT_THAT(hcasim("replay " + input("files/kineto_rccl_kernel.json")).out,
                testing::ContainsRegex("Step time[^\n]*\nMeasured, as the trace states +800"));
}

TEST(KinetoFiles, PyTorchsFlawsAreForgivenOrNamed) {
    expect_replay("files/kineto_stray_byte.json", 590);
    expect_refusal("replay " + input("files/kineto_backslash.json"),
                   "line 4: PyTorch writes a backslash");
    expect_refusal("replay " + input("files/kineto_inner_quotes.json"),
                   "line 4: PyTorch writes the quotes");
    expect_refusal("replay " + input("files/kineto_comma_decimal.json"),
                   "line 4: PyTorch writes a decimal comma");
}

TEST(KinetoFiles, HostTracesInTheFolderAreIgnored) {
    EXPECT_EQ(expect_replay("files/kineto_beside_host_trace", 590)["ranks"], 2);
    expect_refusal("replay " + input("files/kineto_beside_host_trace/host_et_0.json"),
                   "execution trace of the host");
}

TEST(KinetoFiles, AKernelBelongsToTheCallThatLaunchedIt) {
    const Json run = expect_replay("dialects/kineto_correlation.json", 1383);
    EXPECT_EQ(run["collectives"][0]["collective"], "allreduce");
    EXPECT_EQ(run["collectives"][0]["bytes"], 32 << 20);
}

TEST(KinetoFiles, GroupsComeFromTheConfigOrFromTheirSize) {
    EXPECT_EQ(expect_replay("dialects/kineto_uneven_group", 1021)["bytes"], 201'326'592);
    const Json run = expect_replay("dialects/kineto_group_size.json", 840);
    EXPECT_EQ(run["bytes"], 134'217'728);
    EXPECT_THAT(notes_of(run), HasSubstr("whose members are a guess"));
}

TEST(KinetoFiles, MessagesFindTheirPeers) {
    EXPECT_EQ(expect_replay("dialects/kineto_coalesced", 843)["bytes"], 2 * (16 << 20));
    const Json run = expect_replay("dialects/kineto_tp2_pp2", 1354);
    EXPECT_EQ(run["messages"], 10);
    EXPECT_EQ(run["bytes"], 33'554'432);
}

std::string event(const std::string& category, const std::string& name, int start, int duration,
                  const std::string& args) {
    return fmt::format(
        R"({{"ph":"X","cat":"{}","name":"{}","pid":0,"tid":1,"ts":{},"dur":{},"args":{{{}}}}})",
        category, name, start, duration, args);
}

/// An all-reduce of 32 MiB, which takes 690 us, runs beside 300 us of work. Then comes `more`, and
/// a last kernel of 100 us.
std::string overlapping_profile(const std::vector<std::string>& more) {
    std::vector<std::string> events{
        event("cuda_runtime", "cudaLaunchKernel", 0, 0, R"("correlation":1)"),
        event("kernel", "ncclDevKernel_AllReduce", 0, 100,
              R"("correlation":1,"stream":20,"Collective name":"allreduce","dtype":"Float",)"
              R"("In msg nelems":8388608)"),
        event("cuda_runtime", "cudaLaunchKernel", 1, 0, R"("correlation":2)"),
        event("kernel", "gemm", 1, 299, R"("correlation":2,"stream":7)"),
        event("cuda_runtime", "cudaLaunchKernel", 150, 0, R"("correlation":9)"),
        event("kernel", "optimizer", 300, 100, R"("correlation":9,"stream":7)")};
    events.insert(events.end(), more.begin(), more.end());
    return fmt::format(R"({{"distributedInfo":{{"rank":0,"world_size":2}},"traceEvents":[{}]}})",
                       fmt::join(events, ",\n"));
}

TEST(KinetoFiles, ASlowerNetworkShowsWhereTheRealRunWouldHaveWaited) {
    EXPECT_NEAR(time_ns(replay_text(overlapping_profile({}), kBareLink)), 690'000, 3000);
    const std::string wait =
        event("cuda_runtime", "cudaStreamWaitEvent", 3, 1, R"("correlation":4)");
    EXPECT_NEAR(time_ns(replay_text(overlapping_profile({wait}), kBareLink)), 790'000, 3000);
    const std::string stated = event("cuda_sync", "Stream Wait Event", 3, 1,
                                     R"("correlation":4,"stream":7,"wait_on_stream":20)");
    EXPECT_NEAR(time_ns(replay_text(overlapping_profile({wait, stated}), kBareLink)), 790'000,
                3000);
    // The CPU goes on 50 us after the all-reduce has ended, and launches the last kernel.
    const std::string sync =
        event("cuda_runtime", "cudaStreamSynchronize", 3, 97, R"("correlation":5)");
    EXPECT_NEAR(time_ns(replay_text(overlapping_profile({sync}), kBareLink)), 840'000, 3000);
}

TEST(KinetoFiles, AProfileWithoutCommunicationSaysSo) {
    const Json run = replay_text(
        fmt::format(R"({{"traceEvents":[{}]}})", event("kernel", "gemm", 0, 5, R"("stream":7)")));
    EXPECT_THAT(notes_of(run), HasSubstr("no communication was recognised"));
}

TEST(KinetoFiles, RealProfilesReplayInTheirOwnTime) {
    HCASIM_NEEDS_DATA();
    // From the first event to the last, over all ranks.
    for (const auto& [name, span_ns] :
         {std::pair("nccl/dlrm_8rank", 20'866e3),
          std::pair("nccl/kineto_2rank_nccl_data.json.gz", 684'373e3)}) {
        const std::string line = "replay --server a100 " + data_file(name);
        const Json run = json_of(line);
        EXPECT_NEAR(run["measured_time_ns"], span_ns, 1000);
        EXPECT_NEAR(time_ns(run) / span_ns, 1, 0.1);
        inspected(data_file(name));
        const std::string eager = line + " --set trace.host_scale=0";
        EXPECT_GT(time_ns(json_of(eager + " --set scale_up.rate=240G")), time_ns(json_of(eager)));
    }
}

TEST(ChakraFiles, AStreamRunsItsNodesInOrder) {
    expect_replay("files/chakra_one_stream", 1688);
}

TEST(ChakraFiles, ControlDependenciesAreObeyed) {
    expect_replay("dialects/chakra_ctrl_deps", 1683);
}

TEST(ChakraFiles, StatedWorkTakesItsTimeAtAStatedRate) {
    const Json run = expect_replay("dialects/chakra_num_ops", 1090);
    EXPECT_THAT(notes_of(run), HasSubstr("1000 TFLOP/s"));
    expect_replay("dialects/chakra_num_ops", 2090, "--set trace.tflops=500");
}

TEST(ChakraFiles, InvolvedDimNeedsTheDimensions) {
    const std::string line = "replay " + input("dialects/chakra_involved_dim");
    expect_refusal(line, "--dimensions");
    expect_refusal(line + " --dimensions 2x4", "makes 8 ranks, and the trace has 4");
    const Json run = expect_replay("dialects/chakra_involved_dim", 344, "--dimensions 2x2");
    EXPECT_EQ(run["collectives"][0]["ranks"], 2);
    EXPECT_EQ(run["collectives"][0]["count"], 2);
}

TEST(ChakraFiles, APeerComesFromTheCallAboveTheKernel) {
    EXPECT_EQ(expect_replay("dialects/chakra_send_no_peer", 189)["bytes"], 8 << 20);
}

/// A node of PyTorch's converter, below `parent`.
std::string converted(int id, int parent, const std::string& name, const std::string& rest) {
    return chakra::node(id, 4,
                        chakra::bytes_field(2, name) + chakra::number_field(4, parent) +
                            chakra::attribute("rf_id", id) + rest);
}

std::string recorded_call(int id, const std::string& inputs) {
    return converted(
        id, 0, "record_param_comms",
        chakra::bytes_field(8, chakra::bytes_field(1, inputs)) + chakra::attribute("is_cpu_op", 1));
}

std::string kernel(int id, int parent, const std::string& name, int stream, int duration_us) {
    return converted(id, parent, name,
                     chakra::attribute("stream", stream) + chakra::number_field(7, duration_us));
}

TEST(ChakraFiles, PyTorchsWaitsBetweenStreamsAreAdded) {
    std::vector<std::string> nodes{
        kernel(1, 0, "gemm", 7, 200),
        recorded_call(2,
                      "[[[1, 2, 0, 8388608, 4, 'cuda:0']], [5, False], ['0', 'default_pg'], 0, "
                      "'allreduce', [], [], 0, 1, 2]"),
        kernel(3, 2, "rccl_main_kernel", 20, 9), kernel(5, 0, "gemm", 7, 100)};
    EXPECT_NEAR(time_ns(replay_text(chakra::file_of(nodes), kBareLink)), 890'000, 3000);
    nodes.insert(
        nodes.begin() + 3,
        recorded_call(4, "[[5, False], ['0', 'default_pg'], 0, 'wait', [], [], -1, -1, 1]"));
    EXPECT_NEAR(time_ns(replay_text(chakra::file_of(nodes), kBareLink)), 990'000, 3000);
}

TEST(ChakraFiles, ABatchsMessagesShareOneKernel) {
    const ScratchFolder folder;
    for (int rank = 0; rank < 2; ++rank) {
        const auto call = [rank](int id, const char* name) {
            return recorded_call(
                id, fmt::format("[[[1, 2, 0, 4194304, 4, 'cuda:0']], 1, ['0', 'default_pg'], {}, "
                                "'{}', [], [], 0, 1, 2]",
                                1 - rank, name));
        };
        folder.write(
            fmt::format("t.{}.et", rank),
            chakra::file_of({kernel(1, 0, "gemm", 7, 100), call(2, "recv"), call(3, "send"),
                             kernel(4, 0, "ncclDevKernel_SendRecv", 20, 9)}));
    }
    const Json run = json_of("replay " + folder.path() + kBareLink);
    EXPECT_EQ(run["bytes"], 2 * (16 << 20));
    EXPECT_NEAR(time_ns(run), 447'000, 3000);
}

}  // namespace
}  // namespace hcasim::test
