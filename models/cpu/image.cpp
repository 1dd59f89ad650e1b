#include "models/cpu/image.h"

#include <fmt/format.h>

#include <algorithm>

namespace hcasim::cpu {

const Image::Function* Image::function_at(std::uint32_t address) const {
    const auto after = std::ranges::upper_bound(functions, address, {}, &Function::address);
    if (after == functions.begin()) {
        return nullptr;
    }
    const Function& function = *std::prev(after);
    const auto holds_both = [&](const Segment& segment) {
        return std::max(address - segment.address, function.address - segment.address) <
               segment.bytes.size();
    };
    const bool covers = function.bytes == 0 ? std::ranges::any_of(segments, holds_both)
                                            : address - function.address < function.bytes;
    return covers ? &function : nullptr;
}

std::string Image::describe(std::uint32_t address) const {
    const Function* function = function_at(address);
    return function == nullptr ? fmt::format("{:#010x}", address)
                               : fmt::format("{:#010x} ({}+{:#x})", address, function->name,
                                             address - function->address);
}

}  // namespace hcasim::cpu
