#pragma once

#include <cstdint>

namespace hcasim::wire {

// Endace's record format (ERF). Its header has a time, type, flags, record length, loss count and
// wire length.
constexpr std::uint32_t kErfHeaderBytes = 16;
constexpr std::uint8_t kErfEthernet = 2;
constexpr std::uint8_t kErfInfiniband = 21;
/// Set in the type, or in an extension header's first byte, if another 8-byte extension follows.
constexpr std::uint8_t kErfExtension = 0x80;
constexpr std::uint8_t kErfVaryingLength = 0x04;

}  // namespace hcasim::wire
