#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim {

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

/// Whether the text is the word `auto`, in any letter case.
bool is_auto(std::string_view text);

/// The trimmed fields between separators, empty ones included.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Users' text made safe for a terminal: control characters and invalid UTF-8 are escaped.
std::string printable(std::string_view text);
/// Users' text made printable, shortened and put in quotes, for a message.
std::string quote(std::string_view text);

/// "; did you mean 'x'?" when one of the choices is close to the word, else nothing.
std::string suggestion(std::string_view word, std::span<const std::string> choices);

/// The index of `word` among the choices, in any letter case. Throws InputError.
std::size_t choose(std::string_view word, std::span<const std::string> choices);

}  // namespace hcasim
