#pragma once

#include <nlohmann/json.hpp>

#include "models/base/account.h"

namespace hcasim::cli {

/// The `account` object in `inspect`'s JSON: how many of a file's records were used or left out.
inline nlohmann::ordered_json describe_account(const Account& account) {
    return {{"unit", account.unit()},         {"records", account.records()},
            {"used", sum_of(account.used())}, {"left_out", sum_of(account.left_out())},
            {"used_as", account.used()},      {"left_out_as", account.left_out()}};
}

}  // namespace hcasim::cli
