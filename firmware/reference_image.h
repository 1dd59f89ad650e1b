#pragma once

#include <string_view>

namespace hcasim {

/// The reference firmware's ELF file. Empty if the build had no cross compiler.
std::string_view reference_firmware();

}  // namespace hcasim
