#pragma once

#include <string_view>

#include "models/cpu/image.h"
#include "models/cpu/memory.h"

namespace hcasim::cpu {

/// Throws InputError unless it is an executable for RV32IMC that lies within the two regions.
Image parse_elf(std::string bytes, Region rom, Region sram);

}  // namespace hcasim::cpu
