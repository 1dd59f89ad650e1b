#pragma once

#include <fmt/format.h>

#include <vector>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {

struct TestFlow {
    int source;
    int destination;
    std::int64_t bytes;
};

/// A connection matrix whose flows all start at once.
inline std::string flow_file(int hosts, const std::vector<TestFlow>& flows) {
    std::string text = fmt::format("Nodes {}\nConnections {}\n", hosts, flows.size());
    for (const TestFlow& flow : flows) {
        text += fmt::format("{}->{} start 0 size {}\n", flow.source, flow.destination, flow.bytes);
    }
    return text;
}

/// Eight hosts send to host 6. Host 0 sends to host 7, and shares only an uplink with four of them,
/// which has room for both.
inline Json victim_run(const std::string& options) {
    std::vector<TestFlow> flows{{0, 7, 60'000'000}};
    for (const int source : {1, 2, 3, 4, 8, 9, 10, 11}) {
        flows.push_back({source, 6, 20'000'000});
    }
    return replay_text(flow_file(12, flows),
                       "--topology leaf-spine:2,1,6 --set fabric.uplink_rate=800G " + options);
}

inline double gbps_from(const Json& run, int source) {
    for (const Json& flow : run.at("flows")) {
        if (flow["source"] == source) {
            return flow["gbps"];
        }
    }
    return 0;
}

inline double victim_gbps(const Json& run) {
    return gbps_from(run, 0);
}

}  // namespace hcasim::test
