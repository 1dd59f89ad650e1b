#include "models/hca/functions.h"

#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/parameters.h"

namespace hcasim::hca {

void FunctionParameters::declare(ParameterTable& table) {
    table.add("nic.functions", count, {1, kMostFunctions},
              "PCI functions: the physical one, and the virtual ones of SR-IOV");
    table.add_list("nic.function_shares", shares, {1, 255}, "none",
                   "Each function's weight in the scheduler and at the port, and its part of the "
                   "caches. Without these or rate limits, all QPs are alike");
    table.add_list("nic.function_rates", rate_limits, {Rate::mbps(1), Rate::gbps(6400)}, "none",
                   "The most that each function sends, headers included. auto is no limit");
    const Range<std::uint32_t> quotas{0, HCA_MAX_OBJECT_NUMBER};
    table.add_list("nic.function_qps", most_qps, quotas, "none",
                   "The most QPs that each function may have. auto is no limit");
    table.add_list("nic.function_regions", most_regions, quotas, "none",
                   "The same for memory regions, and so keys");
    table.add_list("nic.function_cqs", most_cqs, {1, HCA_MAX_OBJECT_NUMBER}, "none",
                   "The same for CQs, of which a driver takes one for its events");
}

void FunctionParameters::validate() const {
    for (const auto& [key, values] :
         {std::pair{"shares", shares.size()}, std::pair{"rates", rate_limits.size()},
          std::pair{"qps", most_qps.size()}, std::pair{"regions", most_regions.size()},
          std::pair{"cqs", most_cqs.size()}}) {
        if (values > count) {
            throw InputError(fmt::format(
                "nic.function_{}: it has {} values, and nic.functions is {}", key, values, count));
        }
    }
}

std::uint32_t FunctionParameters::part_of(std::uint32_t whole, std::size_t line) const {
    std::uint64_t total = 0;
    for (std::uint32_t function = 0; function < lines(); ++function) {
        total += share_of(function);
    }
    return static_cast<std::uint32_t>(std::uint64_t{whole} * share_of(line) /
                                      std::max<std::uint64_t>(total, 1));
}

std::optional<std::uint32_t> FunctionParameters::quota_of(std::size_t function,
                                                          hca_kind kind) const {
    switch (kind) {
    case HCA_QP:
        return value_of(most_qps, function, {});
    case HCA_MR:
        return value_of(most_regions, function, {});
    case HCA_CQ:
        return value_of(most_cqs, function, {});
    default:
        return std::nullopt;
    }
}

}  // namespace hcasim::hca
