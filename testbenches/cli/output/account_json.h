#pragma once

#include <nlohmann/json.hpp>

#include "models/base/profiler/account.h"

namespace hcasim::cli {

/// The `account` of what `inspect` writes.
inline nlohmann::ordered_json describe_account(const Account& account) {
    return {{"unit", account.unit()},         {"records", account.records()},
            {"used", sum_of(account.used())}, {"left_out", sum_of(account.left_out())},
            {"used_as", account.used()},      {"left_out_as", account.left_out()}};
}

}  // namespace hcasim::cli
