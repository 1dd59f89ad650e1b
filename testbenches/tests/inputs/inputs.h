#pragma once

#include <fmt/format.h>

#include "testbenches/tests/run_hcasim.h"

namespace hcasim::test {

/// The path of one of the small inputs in this folder, such as "files/plain.log".
inline std::string input(const std::string& name) {
    return HCASIM_SOURCE_DIR "/testbenches/tests/inputs/" + name;
}

/// What `inspect` says, after checking that each record was used or left out.
inline Json inspected(const std::string& arguments) {
    Json description = json_of("inspect " + arguments);
    const Json& account = description.at("account");
    EXPECT_GT(account.at("records"), 0) << arguments;
    EXPECT_EQ(account.at("records"),
              account.at("used").get<std::uint64_t>() + account.at("left_out").get<std::uint64_t>())
        << arguments;
    return description;
}

/// Replays one of them, which must take this long, to within 1%.
inline Json expect_replay(const std::string& name, double time_us,
                          const std::string& options = "") {
    inspected(input(name));
    Json run = json_of(fmt::format("replay {} {}{}", input(name), options, kBareLink));
    EXPECT_NEAR(time_ns(run) / 1000, time_us, time_us / 100) << name;
    return run;
}

/// All the notes of a run or a description, as one text.
inline std::string notes_of(const Json& json) {
    return json.value("notes", Json::array()).dump();
}

}  // namespace hcasim::test
