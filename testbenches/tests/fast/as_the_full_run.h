#pragma once

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {

/// Gives the fast run's account of itself.
inline Json expect_as_the_full_run(const std::string& arguments) {
    SCOPED_TRACE(arguments);
    const Json full = json_of(arguments);
    const Json fast = json_of(arguments + " --fast");
    EXPECT_NEAR(time_ns(fast) / time_ns(full), 1, 0.03);
    for (const char* key : {"/messages", "/bytes", "/packets/data", "/packets/protocol",
                            "/counters/tx_data_bytes", "/counters/rx_data_bytes"}) {
        EXPECT_EQ(fast[Json::json_pointer(key)], full[Json::json_pointer(key)]) << key;
    }
    EXPECT_EQ(fast.value("scale_up_bytes", 0ULL), full.value("scale_up_bytes", 0ULL));
    const double on_cables = full["counters"]["port_xmit_bytes"];
    EXPECT_NEAR(fast["counters"]["port_xmit_bytes"].get<double>(), on_cables, 0.05 * on_cables);
    const Json percentiles = fast.value("message_latency_ns", Json::object());
    for (const auto& [name, time] : percentiles.items()) {
        EXPECT_NEAR(time.get<double>() / full["message_latency_ns"][name].get<double>(), 1, 0.2)
            << name;
    }
    EXPECT_EQ(fast["collectives"].size(), full["collectives"].size());
    return fast["fast"];
}

inline Json expect_graph_as_the_full_run(const std::string& graph,
                                         const std::string& options = "") {
    const ScratchFolder folder;
    return expect_as_the_full_run(
        fmt::format("replay {} {}", folder.write("graph", "hcasim-graph 1\n" + graph), options));
}

inline std::string repeated(const std::string& lines, int times) {
    return fmt::format("{}", fmt::join(std::vector(times, lines), ""));
}

}  // namespace hcasim::test
