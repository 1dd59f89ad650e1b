#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/error.h"
#include "models/base/time.h"
#include "models/io/input_file.h"

namespace hcasim {
namespace input {
class TextDecoder;
}

/// A text file, read a line at a time as UTF-8. It may be anything that InputFile opens, start with
/// a byte-order mark, and end its lines in any of the three ways. A terminal's colour codes are
/// dropped from its lines. Every text reader goes through here.
class TextFile {
public:
    static constexpr std::size_t kLongestLine = 1 << 20;
    static constexpr Time kLongestDuration = Time::seconds(std::int64_t{30} * 24 * 3600);

    /// Opens the file. Throws InputError.
    explicit TextFile(const std::string& path);
    TextFile(TextFile&&) = default;
    TextFile& operator=(TextFile&&) = default;

    /// The text of the first 64 KiB, for telling the format.
    std::string_view beginning() const { return m_beginning; }
    /// The first 64 KiB without decoding, for telling a binary format.
    std::string_view raw_beginning() const { return m_file.beginning(); }
    /// The file's bytes from the start, if it is binary after all. Call it before reading text.
    InputFile bytes() const { return m_file; }

    /// The next block of text, for a format without lines. It is empty at the end of the file, and
    /// valid until the next call.
    std::string_view next_block();

    bool next_line();
    /// Moves to the next line that has any words, and gives them. `#` starts a comment.
    /// Gives none at the end of the file. They last until the next line is read.
    std::vector<std::string_view> next_words();

    std::string_view line() const { return m_line; }
    std::uint32_t line_number() const { return m_line_number; }
    /// The file's name, made safe to print.
    const std::string& name() const { return m_file.name(); }

    // Each throws InputError, naming the file and the line.
    [[noreturn]] void fail(std::string_view cause) const { fail_at(m_line_number, cause); }
    [[noreturn]] void fail_at(std::uint32_t line, std::string_view cause) const;
    /// Parses a whole number up to `most`. `what` names it in the error message.
    std::uint64_t count(std::string_view word, std::string_view what, std::uint64_t most) const;
    /// Parses a duration that is a number of `unit`s, which may have a fraction.
    Time duration(std::string_view word, std::string_view what, Time unit) const;

private:
    bool refill();

    InputFile m_file;
    std::shared_ptr<input::TextDecoder> m_decoder;
    std::string m_beginning;
    std::vector<char> m_block;
    std::string m_buffer;
    std::size_t m_position = 0;
    bool m_after_carriage_return = false;
    std::string_view m_line;
    std::uint32_t m_line_number = 0;
};

/// Splits a row of CSV into cells, without their quotes and with plain spaces. A separator within
/// quotes or brackets is part of its cell.
std::vector<std::string> split_cells(std::string_view line, char separator);
/// Splits at spaces, tabs and no-break spaces.
std::vector<std::string_view> split_words(std::string_view text);
/// The text trimmed, with one space for each run of spaces, tabs and no-break spaces.
std::string with_plain_spaces(std::string_view text);

}  // namespace hcasim
