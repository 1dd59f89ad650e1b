/* The memory map of the embedded core. Its registers are 32 bits wide, and accessed whole.
 * registers.def says what each does. */
#pragma once

enum {
    HCA_ROM_BASE = 0x10000000,
    HCA_ROM_BYTES = 0x40000,
    HCA_SRAM_BASE = 0x20000000,
    HCA_SRAM_BYTES = 0x20000,
    HCA_DEVICE_BASE = 0x40000000,
    HCA_DEVICE_BYTES = 0x1000,
};

/* The addresses of the core's registers. */
enum hca_core_register {
#define HCA_CORE_REGISTER(name, offset, access, reset, meaning) \
    HCA_##name = HCA_DEVICE_BASE + (offset),
#include "models/abi/registers.def"
};

enum hca_core_value {
#define HCA_CORE_VALUE(owner, name, value, meaning) HCA_##name = (value),
#include "models/abi/registers.def"
};
