#pragma once

#include <cstdint>
#include <string>

#include "testbenches/config/config.h"
#include "testbenches/workloads/script/statements.h"

namespace hcasim::bench::script {

constexpr std::uint64_t kScriptFormatVersion = 1;

/// Reads a verbs script. QP attributes that it leaves out come from `config`. Throws InputError,
/// naming the file and the line.
Script load_script(const std::string& path, const Config& config);

}  // namespace hcasim::bench::script
