#pragma once

#include "fabric/checks/check.h"

namespace hcasim::fabric {

// The parts of check(). Each appends what it finds to `findings`.

void check_routing(const Plan& plan, bool thorough, std::vector<Finding>& findings);
void check_infiniband(const Plan& plan, const Usage& usage, std::vector<Finding>& findings);
void check_ethernet(const Plan& plan, const Usage& usage, std::vector<Finding>& findings);

}  // namespace hcasim::fabric
