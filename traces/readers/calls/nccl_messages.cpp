#include "traces/readers/calls/nccl_messages.h"

#include <algorithm>

#include "models/base/text.h"
#include "models/io/text_file.h"

namespace hcasim::traces {
namespace {

bool is_in_host_name(unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
}

/// "host:pid:tid", after anything that a launcher puts before a line.
NcclMessage headed_by(std::string_view word) {
    word = word.substr(0, word.rfind(':'));
    const std::size_t colon = word.rfind(':');
    if (colon == std::string_view::npos) {
        return {word, "0"};
    }
    const std::string_view host = word.substr(0, colon);
    const auto* const start = std::find_if_not(host.rbegin(), host.rend(), is_in_host_name).base();
    return {{start, host.end()}, word.substr(colon + 1)};
}

bool is_mark(std::span<const std::string_view> words, std::size_t place) {
    return place + 1 < words.size() && equal_ignoring_case(words[place], "NCCL") &&
           equal_ignoring_case(words[place + 1], "INFO");
}

}  // namespace

std::string_view NcclMessage::value_of(std::string_view key) const {
    const auto found = std::ranges::find_if(
        words, [key](std::string_view word) { return equal_ignoring_case(word, key); });
    return words.end() - found > 1 ? found[1] : "";
}

std::vector<NcclMessage> split_nccl_messages(std::string_view line) {
    const std::vector<std::string_view> words = split_words(line);
    std::vector<NcclMessage> messages(1);
    for (std::size_t place = 0; place < words.size(); ++place) {
        std::vector<std::string_view>& before = messages.back().words;
        if (before.size() < 2 || !is_mark(words, place)) {
            before.push_back(words[place]);
            continue;
        }
        // The word with the host stays, for it may also end the message before.
        before.pop_back();
        const NcclMessage next = headed_by(before.back());
        messages.push_back(next);
        ++place;
    }
    if (messages.size() > 1 && messages.front().value_of("datatype").empty()) {
        messages.erase(messages.begin());
    }
    return messages;
}

bool has_nccl_heading(std::string_view line) {
    if (line.find("CCL") == std::string_view::npos && line.find("ccl") == std::string_view::npos) {
        return false;
    }
    return lower_case(with_plain_spaces(line)).find("nccl info ") != std::string::npos;
}

}  // namespace hcasim::traces
