#pragma once

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <string>

#include "models/base/tests/files.h"

#define HCASIM_NEEDS_RTL()                         \
    if (HCASIM_RTL == 0) {                         \
        GTEST_SKIP() << "built without Verilator"; \
    }

#define HCASIM_NEEDS_FIRMWARE()                            \
    if (HCASIM_FIRMWARE == 0) {                            \
        GTEST_SKIP() << "built without a RISC-V compiler"; \
    }

namespace hcasim::test {

using Json = nlohmann::json;

/// What InfiniBand's link packets leave to frames: HDR measures 196.80 Gb/s in place of 198.74.
constexpr double kFrameShare = 0.9903;

/// For figures that were worked out with a small read of 550 ns, and a small write of 0.85 us.
inline const std::string kBareLink = " --set pcie.latency=200ns";

struct Outcome {
    int status = 0;
    std::string out;
    std::string error;
};

/// Runs a line in the shell.
Outcome run_shell(const std::string& line);
/// Runs the program, as a user would.
Outcome hcasim(const std::string& arguments);
/// The same with `--json -`, expecting this exit status.
Json json_of(const std::string& arguments, int status = 0);
void expect_refusal(const std::string& arguments, const std::string& cause);

/// A bench's figure for its first size.
inline double figure(const std::string& arguments, const char* key) {
    return json_of(arguments).at("results").at(0).at(key);
}

inline Json replay_text(const std::string& text, const std::string& options = "", int status = 0) {
    const ScratchFolder folder;
    return json_of("replay " + folder.write("trace", text) + " " + options, status);
}

inline double time_ns(const Json& run) {
    return run.at("sim_time_ns");
}

}  // namespace hcasim::test
