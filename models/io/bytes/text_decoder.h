#pragma once

#include <unicode/ucnv.h>

#include <array>
#include <string>
#include <string_view>

#include "models/base/pinned.h"

namespace hcasim::input {

/// Turns a file's bytes into UTF-8, from the encoding that its byte-order mark names, or else from
/// UTF-8. A byte that is no part of a character becomes U+FFFD.
class TextDecoder : Pinned {
public:
    explicit TextDecoder(std::string_view beginning);

    /// Decodes the file's next block onto the end of `text`. An empty block ends the file.
    void append(std::string_view block, std::string& text);

private:
    icu::LocalUConverterPointer m_from;
    icu::LocalUConverterPointer m_to;
    std::int32_t m_mark_length = 0;
    std::array<UChar, 1024> m_pivot{};
    UChar* m_pivot_source = m_pivot.data();
    UChar* m_pivot_target = m_pivot.data();
};

/// The text without a terminal's escape sequences, such as those for colours.
std::string without_terminal_codes(std::string_view text);

}  // namespace hcasim::input
