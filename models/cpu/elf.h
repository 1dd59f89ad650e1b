#pragma once

#include <string_view>

#include "models/cpu/image.h"
#include "models/cpu/memory.h"

namespace hcasim::cpu {

/// Loads an ELF file. Throws InputError unless it is an RV32IMC executable within ROM and SRAM.
Image parse_elf(std::string bytes, Region rom, Region sram);

}  // namespace hcasim::cpu
