#pragma once

#include <span>
#include <string_view>

#include "traces/readers/common/reading.h"

namespace hcasim::traces {

/// How far the start of a file speaks for a format.
enum class Likeness : std::uint8_t {
    none,
    /// A program's output could start so too. Its reader will name what is wrong with it.
    possible,
    certain,
};

struct Format {
    /// As `--format` takes it, and `inspect` gives it.
    std::string_view name;
    /// From the first 64 KiB. Null for a dialect that only `--format` chooses.
    Likeness (*recognise)(std::string_view beginning) = nullptr;
    /// Throws InputError.
    Reading (*read)(Source&) = nullptr;
    /// A folder of its files is one trace.
    bool has_several_files = false;
    /// `--iters` can repeat it.
    bool repeats = false;
    /// Tells the format from any line of a file, for one that may start with other text.
    bool (*is_own_line)(std::string_view line) = nullptr;
    /// For a format that can be described without making a graph. Throws InputError.
    Summary (*summarise)(Source&) = nullptr;
    /// `recognise` is given the file's first bytes as they are, and not as text.
    bool is_binary = false;
};

/// The first word that is in no comment of any format.
std::string_view first_word(std::string_view text);

// The formats of each family.
std::span<const Format> call_formats();
std::span<const Format> flow_formats();
std::span<const Format> gpu_formats();
std::span<const Format> table_formats();

}  // namespace hcasim::traces
