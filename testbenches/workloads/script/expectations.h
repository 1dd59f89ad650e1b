// Parses `expect` statements, and `fill`, which describes memory in the same way.
#pragma once

#include <cstdint>

#include "testbenches/workloads/script/line.h"
#include "testbenches/workloads/script/scope.h"
#include "testbenches/workloads/script/statements.h"

namespace hcasim::bench::script {

/// Parses what follows `expect`. `last_call` is the line of the last statement other than an
/// `expect`, or 0. Throws InputError.
Statement parse_expectation(Line& line, const Scope& scope, std::uint32_t last_call);
Statement parse_fill(Line& line, const Scope& scope);

}  // namespace hcasim::bench::script
