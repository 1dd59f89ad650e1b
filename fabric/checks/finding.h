#pragma once

#include <string>
#include <vector>

namespace hcasim::fabric {

/// Something that is wrong with a configuration, or that went wrong in a run.
struct Finding {
    /// False for a warning.
    bool is_error = true;
    /// A fixed name for the type of problem, such as `credit_loop`.
    std::string kind;
    std::string message;
    // The port and the advice may be empty.
    std::string port;
    /// Command-line arguments that fix the problem, such as `--set` and `dcb.mtu=4200`.
    std::vector<std::string> advice;
};

}  // namespace hcasim::fabric
