#include "models/io/bytes/gzip_check.h"

#include <zlib.h>

#include <algorithm>

#include "models/io/bytes/byte_source.h"

namespace hcasim::input {
namespace {

constexpr std::size_t kTrailerBytes = 8;
constexpr std::size_t kHeaderBytes = 10;
constexpr std::string_view kGzipMagic = "\x1F\x8B\x08";

/// RFC 1952 leaves the flags, the extra flags and the system only a few values each.
bool is_member_header(std::string_view header) {
    const auto flags = static_cast<unsigned char>(header[3]);
    const auto level = static_cast<unsigned char>(header[8]);
    const auto system = static_cast<unsigned char>(header[9]);
    return flags < 32 && (level == 0 || level == 2 || level == 4) && (system < 20 || system == 255);
}

std::uint32_t little_endian_word(std::string_view bytes) {
    std::uint32_t word = 0;
    for (int index = 3; index >= 0; --index) {
        word = word << 8 | static_cast<unsigned char>(bytes[index]);
    }
    return word;
}

std::uint32_t crc_of_both(std::uint32_t first, std::uint32_t second, std::uint64_t second_length) {
    return static_cast<std::uint32_t>(
        crc32_combine(first, second, static_cast<z_off_t>(second_length)));
}

}  // namespace

void GzipCheck::add_packed(std::string_view bytes) {
    m_tail.erase(0, m_tail.size() - std::min(m_tail.size(), kBlockBytes));
    // A header that the last block cut short has not been looked at yet.
    const std::size_t start = std::max(m_tail.size() + 1, kTrailerBytes + kHeaderBytes);
    m_tail += bytes;
    const std::string_view tail = m_tail;
    for (std::size_t at = tail.find(kGzipMagic, start - kHeaderBytes);
         at != std::string_view::npos && at + kHeaderBytes <= tail.size();
         at = tail.find(kGzipMagic, at + 1)) {
        if (is_member_header(tail.substr(at))) {
            const std::uint32_t crc = little_endian_word(tail.substr(at - kTrailerBytes));
            const std::uint32_t length = little_endian_word(tail.substr(at - kTrailerBytes / 2));
            m_earlier = {crc_of_both(m_earlier.crc, crc, length), m_earlier.length + length};
        }
    }
}

void GzipCheck::add_inflated(std::string_view bytes) {
    m_inflated.crc = static_cast<std::uint32_t>(
        crc32_z(m_inflated.crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
    m_inflated.length += bytes.size();
}

bool GzipCheck::ends_with(Trailer trailer) const {
    const std::uint64_t both = trailer.length << 32 | trailer.crc;
    std::string bytes;
    for (std::size_t index = 0; index < kTrailerBytes; ++index) {
        bytes += static_cast<char>(both >> (8 * index));
    }
    return m_tail.rfind(bytes) != std::string::npos;
}

bool GzipCheck::holds() const {
    if (ends_with(m_inflated)) {
        return true;
    }
    // A trailer holds its length modulo 4 GiB, so longer members cannot be told apart.
    if (m_earlier.length > 0 && m_inflated.length > UINT32_MAX) {
        return true;
    }
    if (m_earlier.length > m_inflated.length) {
        return false;
    }
    const std::uint64_t last_length = m_inflated.length - m_earlier.length;
    return ends_with({m_inflated.crc ^ crc_of_both(m_earlier.crc, 0, last_length), last_length});
}

}  // namespace hcasim::input
