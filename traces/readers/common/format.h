#pragma once

#include <span>
#include <string_view>

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

/// How strongly the start of a file suggests a format.
enum class Likeness : std::uint8_t {
    none,
    /// The start fits, but so could a program's output. The reader will name whatever is wrong.
    possible,
    certain,
};

/// A trace format: how to recognise it, and how to read it.
struct Format {
    /// The name that `--format` takes and `inspect` prints.
    std::string_view name;
    /// Judges a file by its first 64 KiB. Null for a dialect that only `--format` chooses.
    Likeness (*recognise)(std::string_view beginning) = nullptr;
    /// Reads the trace into a graph. Throws InputError.
    Reading (*read)(Source&) = nullptr;
    /// Whether a folder of such files is one trace.
    bool has_several_files = false;
    /// Whether `--iters` can repeat the trace.
    bool repeats = false;
    /// Tells the format from any line of a file, for one that may start with other text.
    bool (*is_own_line)(std::string_view line) = nullptr;
    /// Describes a trace without making a graph, if the format allows that. Throws InputError.
    Summary (*summarise)(Source&) = nullptr;
    /// Whether `recognise` is given the file's first bytes as they are, and not as text.
    bool is_binary = false;
};

/// The first word of `text`, skipping comments in any format's syntax.
std::string_view first_word(std::string_view text);

// The formats of each family.
std::span<const Format> call_formats();
std::span<const Format> flow_formats();
std::span<const Format> gpu_formats();
std::span<const Format> table_formats();

}  // namespace hcasim::traces
