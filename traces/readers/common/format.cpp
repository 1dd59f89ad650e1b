#include "traces/readers/common/format.h"

#include "models/base/text.h"

namespace hcasim::traces {

std::string_view first_word(std::string_view text) {
    while (!(text = trimmed(text)).empty()) {
        const bool block_comment = text.starts_with("/*");
        const std::size_t end = block_comment ? text.find("*/") : text.find_first_of("\r\n");
        if (!block_comment && !text.starts_with('#') && !text.starts_with("//")) {
            const auto words = split_words(text.substr(0, end));
            if (!words.empty()) {
                return words[0];
            }
        }
        text.remove_prefix(end == std::string_view::npos ? text.size()
                                                         : end + (block_comment ? 2 : 1));
    }
    return {};
}

}  // namespace hcasim::traces
