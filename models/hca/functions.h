#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "models/abi/objects.h"
#include "models/base/units.h"

namespace hcasim {
class ParameterTable;
}

namespace hcasim::hca {

constexpr std::uint32_t kMostFunctions = 64;

/// SR-IOV. Function 0 is the physical one. A list has a value for each function in turn, and its
/// last also holds for the rest.
struct FunctionParameters {
    std::uint32_t count = 1;
    std::vector<std::uint32_t> shares;
    std::vector<std::optional<Rate>> rate_limits;
    std::vector<std::optional<std::uint32_t>> most_qps;
    std::vector<std::optional<std::uint32_t>> most_regions;
    std::vector<std::optional<std::uint32_t>> most_cqs;

    void declare(ParameterTable& table);
    /// Throws InputError.
    void validate() const;

    /// Whether each function's work waits in a line of its own. Otherwise all is in line 0.
    bool are_apart() const { return (count > 1 && !shares.empty()) || !rate_limits.empty(); }
    std::uint32_t lines() const { return are_apart() ? count : 1; }

    std::uint32_t share_of(std::size_t function) const { return value_of(shares, function, 1U); }
    /// A line's part of so many things, rounded down.
    std::uint32_t part_of(std::uint32_t whole, std::size_t line) const;
    std::optional<Rate> rate_limit_of(std::size_t function) const {
        return value_of(rate_limits, function, {});
    }
    std::optional<std::uint32_t> quota_of(std::size_t function, hca_kind kind) const;

private:
    template <class Value>
    static Value value_of(const std::vector<Value>& list, std::size_t function, Value otherwise) {
        return list.empty() ? otherwise : list[std::min(function, list.size() - 1)];
    }
};

}  // namespace hcasim::hca
