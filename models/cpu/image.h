#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hcasim::cpu {

/// A program, as it is loaded at power-up.
struct Image {
    struct Segment {
        std::uint32_t address = 0;
        std::vector<std::uint8_t> bytes;
    };

    struct Function {
        std::uint32_t address = 0;
        /// The function's size, or 0 for a label that runs up to the next.
        std::uint32_t bytes = 0;
        /// The symbol's name, made safe to print.
        std::string name;
    };

    std::uint32_t entry = 0;
    std::vector<Segment> segments;
    /// Sorted by address.
    std::vector<Function> functions;

    /// The function that holds `address`, or null.
    const Function* function_at(std::uint32_t address) const;
    /// An address with its symbol, such as "0x10000042 (main+0x12)".
    std::string describe(std::uint32_t address) const;
};

}  // namespace hcasim::cpu
