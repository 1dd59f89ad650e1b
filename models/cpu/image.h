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
        /// 0 if it is a label that runs up to the next.
        std::uint32_t bytes = 0;
        /// Safe to print.
        std::string name;
    };

    std::uint32_t entry = 0;
    std::vector<Segment> segments;
    /// By address.
    std::vector<Function> functions;

    /// Null if there is none.
    const Function* function_at(std::uint32_t address) const;
    /// Such as "0x10000042 (main+0x12)".
    std::string describe(std::uint32_t address) const;
};

}  // namespace hcasim::cpu
