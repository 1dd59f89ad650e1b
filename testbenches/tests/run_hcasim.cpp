#include "testbenches/tests/run_hcasim.h"

#include <sys/wait.h>

namespace hcasim::test {

Outcome run_shell(const std::string& line) {
    const ScratchFolder folder;
    const std::string redirected =
        "(" + line + ") >" + folder.path("out") + " 2>" + folder.path("error");
    const int status = std::system(redirected.c_str());
    return {WEXITSTATUS(status), contents_of(folder.path("out")),
            contents_of(folder.path("error"))};
}

Outcome hcasim(const std::string& arguments) {
    return run_shell("'" HCASIM_PROGRAM "' " + arguments);
}

Json json_of(const std::string& arguments, int status) {
    const Outcome outcome = hcasim(arguments + " --json -");
    EXPECT_EQ(outcome.status, status) << arguments << "\n" << outcome.error;
    return Json::parse(outcome.out);
}

void expect_refusal(const std::string& arguments, const std::string& cause) {
    const Outcome outcome = hcasim(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_THAT(outcome.error, testing::HasSubstr(cause));
}

}  // namespace hcasim::test
