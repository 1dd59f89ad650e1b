#include "models/io/json_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <istream>

#include "models/base/text.h"

namespace hcasim {
namespace {

class BlockBuffer final : public std::streambuf {
public:
    explicit BlockBuffer(TextFile& file) : m_file(file) {}

    /// The end of what has been read.
    std::string recent() const {
        const std::string text = m_tail + m_block.substr(0, gptr() - eback());
        return text.substr(text.size() - std::min(text.size(), kRecentLetters));
    }

    /// Of the last letter that has been read.
    std::uint32_t line() const {
        const auto read = std::max<std::ptrdiff_t>(gptr() - eback() - 1, 0);
        return m_line + static_cast<std::uint32_t>(
                            std::count(m_original.begin(), m_original.begin() + read, '\n'));
    }

private:
    static constexpr std::size_t kRecentLetters = 200;

    int_type underflow() override {
        m_tail = recent();
        m_line += static_cast<std::uint32_t>(std::ranges::count(m_original, '\n'));
        m_block = m_original = m_file.next_block();
        std::ranges::replace_if(
            m_block, [](unsigned char letter) { return letter < ' '; }, ' ');
        setg(m_block.data(), m_block.data(), m_block.data() + m_block.size());
        return m_block.empty() ? traits_type::eof() : traits_type::to_int_type(m_block[0]);
    }

    TextFile& m_file;
    std::string m_original;
    std::string m_block;
    std::string m_tail;
    std::uint32_t m_line = 1;
};

/// The library's message starts with its own name for the error, and a place that counts no lines.
std::string cause_in(std::string_view message) {
    constexpr std::size_t kLongestMessage = 200;
    const std::size_t dash = message.find(" - ");
    const std::size_t start = dash == std::string_view::npos ? message.find(']') + 1 : dash + 2;
    return printable(trimmed(message.substr(start, kLongestMessage)));
}

}  // namespace

nlohmann::json read_json(TextFile& file, const ObjectTaker& take, FlawNamer name_flaw) {
    using Event = nlohmann::json::parse_event_t;
    constexpr int kDeepestNesting = 64;
    const auto keeps = [&](int depth, Event event, const nlohmann::json& parsed) {
        if (depth > kDeepestNesting) {
            throw InputError(file.name() + ": the JSON is nested more than 64 deep");
        }
        return event != Event::object_end || !take || !take(depth, parsed);
    };
    BlockBuffer buffer(file);
    std::istream stream(&buffer);
    try {
        return nlohmann::json::parse(stream, keeps);
    } catch (const nlohmann::json::exception& error) {
        const bool is_cut = stream.eof();
        const std::string flaw = name_flaw == nullptr || is_cut ? "" : name_flaw(buffer.recent());
        throw InputError(fmt::format("{}: parse error at line {}: {}", file.name(), buffer.line(),
                                     flaw.empty() ? cause_in(error.what()) : flaw));
    }
}

}  // namespace hcasim
