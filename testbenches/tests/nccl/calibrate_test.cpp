// Fitting to the logs of nccl-tests and perftest.

#include <fmt/format.h>

#include <cmath>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {
namespace {

using testing::HasSubstr;
using Times = std::map<std::uint64_t, double>;

std::string row_of(std::uint64_t bytes, double time_us, double bus_factor) {
    const double gbs = static_cast<double>(bytes) / time_us / 1000;
    const std::string results =
        fmt::format("  {:7.2f}  {:6.2f}  {:6.2f}       0", time_us, gbs, gbs * bus_factor);
    return fmt::format("{:12}  {:12}     float     sum      -1{}{}\n", bytes, bytes / 4, results,
                       results);
}

/// An all-reduce's log, as an nccl-tests prints it that does not name the collective.
std::string log_of(int hosts, int gpus, const std::string& device, const Times& times) {
    const int ranks = hosts * gpus;
    std::string text =
        "# nThread 1 nGpus 1 minBytes 8 maxBytes 1073741824 step: 2(factor)\n# Using devices\n";
    for (int rank = 0; rank < ranks; ++rank) {
        text += fmt::format(
            "#  Rank {:2} Group  0 Pid   4{:03} on      node{} device  {} [0x18] NVIDIA {}\n", rank,
            rank, rank / gpus, rank % gpus, device);
    }
    text +=
        "#       size         count      type   redop    root     time   algbw   busbw #wrong"
        "     time   algbw   busbw #wrong\n";
    for (const auto& [bytes, time_us] : times) {
        text += row_of(bytes, time_us, 2.0 * (ranks - 1) / ranks);
    }
    return text + "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 100\n";
}

const Times kFewTimes{{1024, 20}, {4096, 21}, {16384, 22}, {65536, 23}, {262144, 25}};

Json calibrated(const std::string& log, const std::string& options = "") {
    const ScratchFolder folder;
    return json_of(fmt::format("calibrate {} -o {} {}", folder.write("run.log", log),
                               folder.path("fit.toml"), options));
}

TEST(Calibrate, EveryOtherSizePredictsTheRest) {
    // Two B200s, from NVIDIA's aiconfigurator, fitted from the preset of another GPU.
    const std::vector<double> measured{10.26, 10.2, 10.2, 10.3, 10.5, 11,   10.8,
                                       11.3,  11.4, 11.3, 12.3, 14.2, 18.9, 36.8,
                                       41.5,  53.4, 83.2, 147,  271,  521,  1005};
    Times given;
    for (std::size_t power = 0; power < measured.size(); power += 2) {
        given[512ULL << power] = measured[power];
    }
    const ScratchFolder folder;
    const Json fit =
        json_of(fmt::format("calibrate {} --server nvl72 --set nccl.unevenness=2 -o {} --plot {}",
                            folder.write("run.log", log_of(1, 2, "B200", given)),
                            folder.path("fit.toml"), folder.path("fit.svg")));
    EXPECT_LT(fit["median_error_after"], fit["median_error_before"].get<double>() / 2);
    std::vector<double> errors;
    for (std::size_t power = 1; power < measured.size(); power += 2) {
        const double time_us =
            figure(fmt::format("collective allreduce --ranks 2 --size {} --config {}",
                               512ULL << power, folder.path("fit.toml")),
                   "time_us");
        errors.push_back(std::abs(time_us / measured[power] - 1));
    }
    std::ranges::sort(errors);
    EXPECT_LT(errors[errors.size() / 2], 0.05);
    EXPECT_THAT(contents_of(folder.path("fit.toml")), HasSubstr("nccl.unevenness = 2.0  # given"));
    EXPECT_THAT(contents_of(folder.path("fit.svg")), HasSubstr("<circle"));
}

TEST(Calibrate, FindsTheValuesThatMadeTheMeasurements) {
    const Json rows = json_of(
        "collective allreduce --ranks 8 --server a100 --all --size 256MiB "
        "--set nccl.launch=25us --set scale_up.efficiency=0.6")["results"];
    Times times;
    for (const Json& row : rows) {
        times[row["bytes"]] = row["time_us"];
    }
    const Json fit =
        calibrated(log_of(1, 8, "A100-SXM4-80GB", times), "--set scale_up.latency=810ns");
    std::map<std::string, double> found;
    for (const Json& parameter : fit["parameters"]) {
        found[parameter["key"]] = std::stod(parameter["after"].get<std::string>());
    }
    EXPECT_NEAR(found["nccl.launch"], 25'000, 500);
    EXPECT_NEAR(found["scale_up.efficiency"], 0.6, 0.02);
    EXPECT_FALSE(found.contains("scale_up.latency"));
}

TEST(Calibrate, ReadsAWholeLogAndSaysWhatItTookFromIt) {
    std::string log = log_of(2, 2, "H100 80GB HBM3", kFewTimes);
    const std::size_t results = log.find("-1", log.find("16384")) + 2;
    log.insert(results,
               "node0:4000:4000 [0] NCCL INFO NCCL_ALGO set by environment to Ring\n"
               "node1:4002:4090 [0] NCCL INFO NCCL_SOCKET_IFNAME set by environment to eth0\n");
    std::string launched = "Warning: Permanently added 'node1' to the list of known hosts.\r\n";
    std::istringstream lines(log);
    for (std::string line; std::getline(lines, line);) {
        launched += "[1,0]<stdout>:" + line + "\r\n";
    }
    for (const std::string& text : {log, launched}) {
        const Json series = calibrated(text)["series"][0];
        EXPECT_EQ(series["test"], "allreduce");
        EXPECT_EQ(series["ranks"], 4);
        EXPECT_EQ(series["points"].size(), 5);
        EXPECT_EQ(series["points"][2]["measured_us"], 22);
        EXPECT_EQ(series["from_log"], (Json{{"server.preset", "h100"},
                                            {"server.gpus", "2"},
                                            {"nccl.variables", "NCCL_ALGO=Ring"}}));
    }
}

TEST(Calibrate, SetsOutliersAndBadRowsAsideByName) {
    Times times = kFewTimes;
    times[16384] = 61;
    times[0] = 0.2;
    const ScratchFolder folder;
    const std::string log =
        log_of(1, 8, "H100", times) + "     1048576        262144     float     sum      -1";
    const std::string text =
        hcasim("calibrate " + folder.write("run.log", log) + " -o " + folder.path("fit.toml")).out;
    EXPECT_THAT(text, HasSubstr("Set aside: 0 bytes, at line 12, for it moves nothing"));
    EXPECT_THAT(text, HasSubstr("Set aside: 16384 bytes, at line 15, for it took 2.78 times"));
    EXPECT_THAT(text, HasSubstr("Set aside: 1048576 bytes, at line 20, for its row is cut short"));
}

TEST(Calibrate, FitsAHostToPerftest) {
    const std::string head =
        "---------------------------------------------------------------------------------------\n"
        "                    RDMA_Write {} Test\n"
        " Number of qps   : 1\t\tTransport type : IB\n Connection type : RC\t\tUsing SRQ      : "
        "OFF\n"
        " TX depth        : {}\n Mtu             : 4096[B]\n Link type       : IB\n Max inline "
        "data : 0[B]\n";
    const std::string log =
        fmt::format(fmt::runtime(head), "BW", 128) +
        " #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]\n"
        " 8          5000             19.10              19.07  \t\t   2.500000\n"
        "Conflicting CPU frequency values detected: 1200.0 != 3000.0. CPU Frequency is not max.\n"
        " 512        5000             1221.00            1220.70  \t\t   2.500000\n"
        " 1048576    5000             17170.00           17166.14  \t\t   0.017166\n" +
        fmt::format(fmt::runtime(head), "Latency", 1) +
        " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]    t_avg[usec]\n"
        " 8       1000          2.40           9.00         2.50     \t       2.60\n";
    const ScratchFolder folder;
    const std::string config = " --config " + folder.path("fit.toml");
    json_of("calibrate " + folder.write("run.log", log) + " --nic cx6 -o " +
            folder.path("fit.toml"));
    EXPECT_NEAR(figure("perf write_bw --size 64" + config, "mpps"), 2.5, 0.1);
    EXPECT_NEAR(figure("perf write_bw --size 256KiB --iters 500" + config, "gbps"), 144, 4);
    EXPECT_NEAR(figure("perf write_lat --size 8 --inline 0" + config, "latency_us"), 2.5, 0.1);
}

TEST(Calibrate, RefusesWhatItCannotTellAndWritesNothing) {
    const ScratchFolder folder;
    const auto refuses = [&folder](const std::string& log, const std::string& cause) {
        expect_refusal(
            "calibrate " + folder.write("run.log", log) + " -o " + folder.path("fit.toml"), cause);
        EXPECT_FALSE(std::filesystem::exists(folder.path("fit.toml")));
    };
    refuses("hello\n", "run.log: it has no row");
    refuses(row_of(1 << 20, 30, 1.75), "run.log:1: the log does not list its ranks");
    refuses(log_of(1, 8, "A40", kFewTimes), "does not name a GPU that has a preset");
    refuses("# Collective test starting: all_gather_perf\n" + log_of(1, 8, "H100", kFewTimes),
            "is not that of allgather over 8 ranks");
    const std::string log = folder.write("good.log", log_of(1, 8, "H100", kFewTimes));
    expect_refusal("calibrate " + log, "needs -o FILE");
    expect_refusal("calibrate " + log + " -o " + log, "good.log");
}

}  // namespace
}  // namespace hcasim::test
