// Checks the readers against counts that were computed independently for real files.

#include <fmt/format.h>

#include <map>

#include "models/base/text.h"
#include "traces/tests/load_text.h"

namespace hcasim::traces {
namespace {

using testing::HasSubstr;

std::uint64_t detail(const Summary& summary, const std::string& key) {
    return std::map(summary.details.begin(), summary.details.end()).at(key);
}

/// The summary, in the words of the list of facts.
std::vector<std::string> phrases_of(const Summary& summary) {
    if (summary.format == "layer-table") {
        return {fmt::format("layers={};", detail(summary, "layers")),
                fmt::format("comm_ops={}; comm_bytes={}; compute_ticks={}; update_ticks={};",
                            summary.collectives, summary.collective_bytes,
                            detail(summary, "compute_ns"), detail(summary, "update_ns"))};
    }
    if (summary.format == "goal") {
        return {
            fmt::format("ranks={}; recv:{}/", summary.ranks, detail(summary, "receives")),
            fmt::format("send:{}/{}B; calcs={}; calc_sum={};", summary.sends, summary.send_bytes,
                        detail(summary, "computes"), detail(summary, "compute_ns")),
            fmt::format("wildcard_recvs={}", detail(summary, "wildcard_receives"))};
    }
    if (summary.format == "chakra") {
        return {fmt::format("nodes={};", detail(summary, "nodes")),
                fmt::format("sum_duration_us={}; data_deps={} (", detail(summary, "duration_us"),
                            detail(summary, "data_deps")),
                fmt::format("ctrl_deps={} (", detail(summary, "ctrl_deps"))};
    }
    if (summary.format == "kineto") {
        return {fmt::format("world={}; events={}; nccl_kernels={}; nccl_kernel_us={:.1f};",
                            summary.ranks, detail(summary, "events"), summary.collectives,
                            static_cast<double>(detail(summary, "nccl_kernel_ns")) / 1000)};
    }
    if (summary.format == "aicb-csv") {
        return {fmt::format("sections={}; rows={}; sum_msg_size={};", detail(summary, "sections"),
                            detail(summary, "rows"),
                            summary.collective_bytes + 2 * summary.send_bytes)};
    }
    if (summary.format == "nccl-log") {
        return {fmt::format("nranks={}:{};", summary.ranks, summary.collectives),
                fmt::format("bytes_all_lines={};", summary.collective_bytes)};
    }
    if (summary.format == "liballprof") {
        return {fmt::format("MPI_Recv:{},MPI_Send:{}; send_bytes={}", detail(summary, "receives"),
                            summary.sends, summary.send_bytes)};
    }
    if (summary.format == "hpcc-flows") {
        return {fmt::format("declared={}; declared_bytes={};", summary.sends, summary.send_bytes)};
    }
    return {fmt::format("Nodes={};", summary.ranks),
            fmt::format("flow_rows={}; bytes={}; triggered_flows={};", summary.sends,
                        summary.send_bytes, detail(summary, "triggered_flows"))};
}

/// The sum of the counts and of the sizes in such as "'coll5': (2, 212904)".
std::pair<std::uint64_t, std::uint64_t> chakra_totals(std::string_view line,
                                                      std::string_view kind) {
    std::pair<std::uint64_t, std::uint64_t> totals;
    for (std::size_t place = 0; (place = line.find(kind, place + 1)) != std::string_view::npos;) {
        const std::size_t open = line.find('(', place) + 1;
        const auto numbers = split(line.substr(open, line.find(')', open) - open), ',');
        totals.first += line[place + kind.size()] == '?' ? 0 : parse_count(numbers[0]);
        totals.second += parse_count(numbers[1]);
    }
    return totals;
}

TEST(RealTraces, GiveTheKnownCounts) {
    HCASIM_NEEDS_DATA();
    const std::string list = contents_of(data_file("FACTS.tsv"));
    int checked = 0;
    for (const std::string_view line : split(list, '\n')) {
        const std::string name(split(line, '\t').front());
        const bool is_trace = name.starts_with("astra/") || name.starts_with("aicb/") ||
                              name.starts_with("goal/") || name.starts_with("nccl/") ||
                              name.ends_with(".et") || name.ends_with(".cm") ||
                              name.ends_with("hpcc_flow.txt");
        if (is_trace) {
            const Summary summary = inspect_trace(data_file(name), {});
            for (const std::string& phrase : phrases_of(summary)) {
                EXPECT_THAT(std::string(line), HasSubstr(phrase));
            }
            if (summary.format == "chakra") {
                EXPECT_EQ(chakra_totals(line, "'coll"),
                          std::pair(summary.collectives, summary.collective_bytes));
                EXPECT_EQ(chakra_totals(line, "'send"),
                          std::pair(summary.sends, summary.send_bytes));
            }
            ++checked;
        }
    }
    EXPECT_GE(checked, 87);
}

}  // namespace
}  // namespace hcasim::traces
