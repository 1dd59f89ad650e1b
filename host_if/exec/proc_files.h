// Reading /proc, where any file may vanish at any time. What has gone reads as empty.
#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>
#include <vector>

#include "host_if/exec/common/descriptor.h"

namespace hcasim::host::programs {

std::string contents_of(const Descriptor& file);
std::string contents_of(const std::string& path);
/// The value of `key` in the text of a /proc status file.
std::string_view field_of(std::string_view status, std::string_view key);
std::uint64_t number_in(std::string_view status, std::string_view key);
/// The IDs of the processes or threads that a folder of /proc lists.
std::vector<pid_t> numbers_in(const std::string& folder);

}  // namespace hcasim::host::programs
