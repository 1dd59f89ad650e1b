// registers.def as tables, for the decoders and the manual.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "models/abi/core_registers.h"
#include "models/abi/registers.h"

namespace hcasim::abi {

struct Register {
    std::string_view name;
    std::uint32_t address;
    std::uint32_t bytes;
    /// RO, WO or RW.
    std::string_view access;
    /// The value after a reset. Empty if the register shows the hardware's live state.
    std::optional<std::uint32_t> reset;
    std::string_view meaning;

    constexpr bool is_readable() const { return access != "WO"; }
    constexpr bool is_writable() const { return access != "RO"; }
};

struct RegisterValue {
    std::uint32_t address;
    std::string_view name;
    std::uint32_t value;
    std::string_view meaning;
};

#define LIVE std::nullopt

inline constexpr auto kHostRegisters = std::to_array<Register>({
#define HCA_HOST_REGISTER(name, offset, bytes, access, reset, meaning) \
    {#name, offset, bytes, #access, reset, meaning},
#include "models/abi/registers.def"
});

inline constexpr auto kCoreRegisters = std::to_array<Register>({
#define HCA_CORE_REGISTER(name, offset, access, reset, meaning) \
    {#name, HCA_##name, 4, #access, reset, meaning},
#include "models/abi/registers.def"
});

inline constexpr auto kCoreValues = std::to_array<RegisterValue>({
#define HCA_CORE_VALUE(owner, name, value, meaning) {HCA_##owner, #name, value, meaning},
#include "models/abi/registers.def"
});

#undef LIVE

/// The register that holds the byte at `address`, or null.
constexpr const Register* find_register(std::span<const Register> map, std::uint64_t address) {
    for (const Register& entry : map) {
        if (address - entry.address < entry.bytes) {
            return &entry;
        }
    }
    return nullptr;
}

}  // namespace hcasim::abi
