#pragma once

#include "testbenches/config/config_file.h"

namespace hcasim::bench {

/// What an opensm.conf says of routing, QoS, congestion control and the manager's own pace, as our
/// settings. Its other options are passed over. Throws InputError.
std::vector<Setting> read_opensm_settings(const std::string& path);

}  // namespace hcasim::bench
