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
    /// The exit status as a shell reports it, so 128 plus the number of a fatal signal. Empty if
    /// the program did not end by itself.
    std::optional<int> exit_status;
    Time end;
    /// The first MiB of standard output and of standard error, as printable text.
    std::string out;
    std::string err;
};

/// Receives each line of a program's output, without its newline.
using LineSink = std::function<void(std::uint32_t host, bool is_error, std::string_view line)>;

/// The bytes of the shared object that is preloaded into the programs.
std::string_view preloaded_library();

}  // namespace hcasim::host::programs
