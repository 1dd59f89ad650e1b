#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "models/base/time.h"

namespace hcasim::host::programs {

/// A host's command, and how it went.
struct Program {
    std::string command;
    /// As a shell gives it: 128 plus the number of a signal. Empty if it did not end by itself.
    std::optional<int> exit_status;
    Time end;
    /// The first MiB of each, as valid text.
    std::string out;
    std::string err;
};

/// Takes a line without its newline.
using LineSink = std::function<void(std::uint32_t host, bool is_error, std::string_view line)>;

/// The shared object that programs are started with.
std::string_view preloaded_library();

}  // namespace hcasim::host::programs
