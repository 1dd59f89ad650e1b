#include "models/base/json_input.h"

#include <fmt/format.h>

#include <istream>

#include "models/base/text.h"

namespace hcasim {
namespace {

class BlockBuffer final : public std::streambuf {
public:
    explicit BlockBuffer(TextFile& file) : m_file(file) {}

private:
    int_type underflow() override {
        m_block = m_file.next_block();
        setg(m_block.data(), m_block.data(), m_block.data() + m_block.size());
        return m_block.empty() ? traits_type::eof() : traits_type::to_int_type(m_block[0]);
    }

    TextFile& m_file;
    std::string m_block;
};

}  // namespace

nlohmann::json read_json(TextFile& file, const ObjectTaker& take) {
    using Event = nlohmann::json::parse_event_t;
    constexpr int kDeepestNesting = 64;
    constexpr std::size_t kLongestMessage = 200;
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
        // The library's own name for the error comes first, in brackets.
        const std::string_view message = error.what();
        throw InputError(fmt::format(
            "{}: {}", file.name(),
            printable(trimmed(message.substr(message.find(']') + 1, kLongestMessage)))));
    }
}

}  // namespace hcasim
