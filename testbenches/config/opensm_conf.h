#pragma once

#include "testbenches/config/config_file.h"

namespace hcasim::bench {

/// Turns an opensm.conf's routing, QoS, congestion control and subnet manager timing into settings.
/// Its other options are ignored. Throws InputError.
std::vector<Setting> read_opensm_settings(const std::string& path);

}  // namespace hcasim::bench
