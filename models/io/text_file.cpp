#include "models/io/text_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/base/text.h"
#include "models/base/units.h"
#include "models/io/bytes/byte_source.h"
#include "models/io/bytes/text_decoder.h"

namespace hcasim {
namespace {

std::size_t blank_length(std::string_view text) {
    if (text.starts_with("\xC2\xA0")) {
        return 2;
    }
    return text[0] == ' ' || text[0] == '\t' || text[0] == '\f' || text[0] == '\v' ? 1 : 0;
}

}  // namespace

TextFile::TextFile(const std::string& path)
    : m_file(path), m_decoder(std::make_shared<input::TextDecoder>(raw_beginning())) {
    input::TextDecoder(raw_beginning()).append(raw_beginning(), m_beginning);
    m_beginning = input::without_terminal_codes(m_beginning);
}

bool TextFile::refill() {
    m_buffer.erase(0, m_position);
    m_position = 0;
    m_block.resize(input::kBlockBytes);
    const std::size_t kept = m_buffer.size();
    // A block may hold only a byte-order mark, or part of a character.
    std::size_t count = 0;
    do {
        count = m_file.read(m_block);
        m_decoder->append({m_block.data(), count}, m_buffer);
    } while (count > 0 && m_buffer.size() == kept);
    return m_buffer.size() > kept;
}

std::string_view TextFile::next_block() {
    if (m_position == m_buffer.size()) {
        refill();
    }
    return std::string_view(m_buffer).substr(std::exchange(m_position, m_buffer.size()));
}

bool TextFile::next_line() {
    if (m_position == m_buffer.size() && !refill()) {
        return false;
    }
    if (m_after_carriage_return && m_buffer[m_position] == '\n') {
        m_after_carriage_return = false;
        ++m_position;
        return next_line();
    }
    ++m_line_number;
    std::size_t length = 0;
    while (m_position + length < m_buffer.size() || refill()) {
        const char letter = m_buffer[m_position + length];
        if (letter == '\n' || letter == '\r') {
            break;
        }
        if (letter == '\0') {
            fail("a NUL byte: this is not a text file");
        }
        if (++length > kLongestLine) {
            fail("the line is longer than 1 MiB");
        }
    }
    m_line = std::string_view(m_buffer).substr(m_position, length);
    if (m_line.find('\033') != std::string_view::npos) {
        const std::string plain = input::without_terminal_codes(m_line);
        m_line = m_line.substr(0, plain.copy(&m_buffer[m_position], plain.size()));
    }
    m_position += length;
    if (m_position < m_buffer.size()) {
        m_after_carriage_return = m_buffer[m_position++] == '\r';
    }
    return true;
}

std::vector<std::string_view> TextFile::next_words() {
    while (next_line()) {
        std::vector<std::string_view> words = split_words(m_line);
        const auto comment = std::find_if(words.begin(), words.end(),
                                          [](std::string_view word) { return word[0] == '#'; });
        words.erase(comment, words.end());
        if (!words.empty()) {
            return words;
        }
    }
    return {};
}

void TextFile::fail_at(std::uint32_t line, std::string_view cause) const {
    // An empty file has no line.
    throw InputError(
        fmt::format("{}{}: {}", name(), line == 0 ? "" : fmt::format(":{}", line), cause));
}

std::uint64_t TextFile::count(std::string_view word, std::string_view what,
                              std::uint64_t most) const {
    std::uint64_t value = 0;
    try {
        value = parse_count(word);
    } catch (const InputError& error) {
        fail(fmt::format("{}: {}", what, error.what()));
    }
    if (value > most) {
        fail(fmt::format("{} is {}, and the most is {}", what, value, most));
    }
    return value;
}

Time TextFile::duration(std::string_view word, std::string_view what, Time unit) const {
    long double picoseconds = 0;
    try {
        picoseconds = static_cast<long double>(parse_real(word)) * unit.in_ps();
    } catch (const InputError& error) {
        fail(fmt::format("{}: {}", what, error.what()));
    }
    if (picoseconds < 0 || picoseconds > kLongestDuration.in_ps()) {
        fail(fmt::format("{} is {}, which is not between 0 and 30 days", what, quote(word)));
    }
    return Time::ps(std::llround(picoseconds));
}

std::vector<std::string> split_cells(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    int depth = 0;
    bool is_quoted = false;
    for (const char letter : line) {
        depth += (letter == '(' ? 1 : 0) - (letter == ')' ? 1 : 0);
        if (letter == '"') {
            is_quoted = !is_quoted;
        } else if (letter == separator && depth <= 0 && !is_quoted) {
            cells.emplace_back();
        } else {
            cells.back() += letter;
        }
    }
    std::ranges::transform(cells, cells.begin(), with_plain_spaces);
    return cells;
}

std::vector<std::string_view> split_words(std::string_view text) {
    std::vector<std::string_view> words;
    while (!text.empty()) {
        std::size_t length = 0;
        while (length < text.size() && blank_length(text.substr(length)) == 0) {
            ++length;
        }
        if (length > 0) {
            words.push_back(text.substr(0, length));
        }
        text.remove_prefix(length > 0 ? length : blank_length(text));
    }
    return words;
}

std::string with_plain_spaces(std::string_view text) {
    std::string plain;
    while (!text.empty()) {
        const std::size_t blank = blank_length(text);
        if (blank == 0 || !plain.ends_with(' ')) {
            plain += blank == 0 ? text.front() : ' ';
        }
        text.remove_prefix(std::max<std::size_t>(blank, 1));
    }
    return std::string(trimmed(plain));
}

}  // namespace hcasim
