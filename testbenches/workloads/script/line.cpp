#include "testbenches/workloads/script/line.h"

#include <fmt/format.h>

#include <string>

#include "models/base/text.h"
#include "models/base/units.h"

namespace hcasim::bench::script {

std::uint64_t parse_size(std::string_view text, std::uint64_t most) {
    const bool is_hexadecimal = equal_ignoring_case(text.substr(0, 2), "0x");
    const std::uint64_t size = is_hexadecimal ? parse_count(text) : parse_bytes(text).count();
    if (size > most) {
        throw InputError(fmt::format("{} is out of range: the most is {}", quote(text),
                                     hcasim::to_string(Bytes{most})));
    }
    return size;
}

Line::Line(std::span<const std::string_view> words) {
    // More than any statement takes. It bounds the search for repeated options.
    constexpr std::size_t kMostWords = 64;
    if (words.size() > kMostWords) {
        throw InputError(fmt::format("a statement has at most {} words", kMostWords));
    }
    for (const std::string_view text : words) {
        const std::size_t equals = text.find('=');
        if (equals == std::string_view::npos) {
            m_words.push_back(text);
            continue;
        }
        if (equals == 0 || equals + 1 == text.size()) {
            throw InputError(quote(text) + " is not an option: write key=value, without spaces");
        }
        const std::string_view key = text.substr(0, equals);
        if (option(key)) {
            throw InputError(quote(key) + " is given twice");
        }
        m_options.emplace_back(key, text.substr(equals + 1));
    }
}

std::string_view Line::word(std::string_view what) {
    if (!has_word()) {
        throw InputError(fmt::format("{} is missing", what));
    }
    return m_words[m_next++];
}

void Line::finish() const {
    if (has_word()) {
        throw InputError(quote(m_words[m_next]) + " is one word too many; options are key=value");
    }
}

void Line::allow(std::string_view keys) const {
    const std::vector<std::string_view> views = split(keys, ' ');
    const std::vector<std::string> allowed(views.begin(), views.end());
    for (const auto& [key, value] : m_options) {
        if (keys.empty()) {
            throw InputError(fmt::format("unknown option {}: the statement has none", quote(key)));
        }
        try {
            choose(key, allowed);
        } catch (const InputError& error) {
            throw error.at("unknown option");
        }
    }
}

std::optional<std::string_view> Line::option(std::string_view key) const {
    for (const auto& [given, value] : m_options) {
        if (equal_ignoring_case(given, key)) {
            return value;
        }
    }
    return std::nullopt;
}

void Line::require(std::string_view key) const {
    if (!option(key)) {
        throw InputError(fmt::format("the option {}= is missing", key));
    }
}

std::optional<std::uint64_t> Line::number(std::string_view key, Range<std::uint64_t> range) const {
    return parsed(key, [range](std::string_view text) {
        const std::uint64_t value = parse_count(text);
        if (value < range.least || value > range.most) {
            throw InputError(
                fmt::format("{} is out of range: {} to {}", quote(text), range.least, range.most));
        }
        if (range.power_of_two && (value & (value - 1)) != 0) {
            throw InputError(quote(text) + " is not a power of two");
        }
        return value;
    });
}

std::optional<std::uint64_t> Line::size(std::string_view key, std::uint64_t most) const {
    return parsed(key, [most](std::string_view text) { return parse_size(text, most); });
}

std::optional<std::uint8_t> Line::code(std::string_view key, Terms terms) const {
    return parsed(key, [terms](std::string_view text) { return code_of(text, terms); });
}

std::optional<std::uint8_t> Line::bits(std::string_view key, Terms terms) const {
    return parsed(key, [terms](std::string_view text) { return bits_of(text, terms); });
}

}  // namespace hcasim::bench::script
