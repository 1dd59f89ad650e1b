#pragma once

#include <string>
#include <vector>

#include "models/base/time.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::host::programs {

struct Options {
    /// Each host's command. They are not parameters, so that a config file never runs anything.
    std::vector<std::string> commands;
    Time idle_limit = Time::seconds(120);
    Time patience = Time::seconds(2);
    /// The cost of a verbs call that goes through the kernel. The default is an assumption.
    Time system_call = Time::ns(500);
    std::uint32_t part_id = 4129;

    void declare(ParameterTable& table);
};

}  // namespace hcasim::host::programs
