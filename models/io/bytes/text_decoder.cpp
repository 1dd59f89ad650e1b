#include "models/io/bytes/text_decoder.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace hcasim::input {
namespace {

void check_conversion(UErrorCode status) {
    if (U_FAILURE(status) != 0) {
        throw std::runtime_error(std::string("text cannot be decoded: ") + u_errorName(status));
    }
}

/// The length of the sequence that starts the text with its ESC, by the grammar of ECMA-48.
std::size_t terminal_code_length(std::string_view text) {
    if (text.substr(1).starts_with(']')) {
        // A window's title, which a shell's prompt sets, ends with BEL or with another sequence.
        const std::size_t end = std::min(text.find_first_of("\a\033\r\n", 2), text.size());
        return end + (text.substr(end).starts_with('\a') ? 1 : 0);
    }
    const bool has_parameters = text.substr(1).starts_with('[');
    const char last_inner = has_parameters ? '?' : '/';
    std::size_t length = has_parameters ? 2 : 1;
    while (length < text.size() && text[length] >= ' ' && text[length] <= last_inner) {
        ++length;
    }
    const bool has_final = length < text.size() && text[length] >= '0' && text[length] <= '~';
    return length + (has_final ? 1 : 0);
}

}  // namespace

TextDecoder::TextDecoder(std::string_view beginning) {
    UErrorCode status = U_ZERO_ERROR;
    const char* marked = ucnv_detectUnicodeSignature(
        beginning.data(), static_cast<std::int32_t>(beginning.size()), &m_mark_length, &status);
    m_from.adoptInstead(ucnv_open(marked == nullptr ? "UTF-8" : marked, &status));
    m_to.adoptInstead(ucnv_open("UTF-8", &status));
    check_conversion(status);
}

void TextDecoder::append(std::string_view block, std::string& text) {
    // U+FFFD takes three bytes for one, and the last block may have left part of a character.
    constexpr std::size_t kMostGrowth = 3;
    constexpr std::size_t kMostPending = 8;
    const std::size_t kept = text.size();
    text.resize(kept + kMostGrowth * (block.size() + kMostPending));
    char* target = &text[kept];
    const char* source = block.data() + std::exchange(m_mark_length, 0);
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(m_to.getAlias(), m_from.getAlias(), &target, text.data() + text.size(), &source,
                   block.data() + block.size(), m_pivot.data(), &m_pivot_source, &m_pivot_target,
                   m_pivot.data() + m_pivot.size(), /*reset=*/0, /*flush=*/block.empty() ? 1 : 0,
                   &status);
    check_conversion(status);
    text.resize(target - text.data());
}

std::string without_terminal_codes(std::string_view text) {
    std::string plain;
    for (std::size_t code = text.find('\033'); code != std::string_view::npos;
         code = text.find('\033')) {
        plain += text.substr(0, code);
        text.remove_prefix(code + terminal_code_length(text.substr(code)));
    }
    return plain += text;
}

}  // namespace hcasim::input
