#pragma once

#include <string>
#include <vector>

namespace hcasim::fabric {

/// Something that is wrong with a configuration, or that went wrong in a run.
struct Finding {
    /// Else a warning.
    bool is_error = true;
    /// Such as `credit_loop`.
    std::string kind;
    std::string message;
    // Each may be empty.
    std::string port;
    /// The words of the options that mend it, such as `--set` and `dcb.mtu=4200`.
    std::vector<std::string> advice;
};

}  // namespace hcasim::fabric
