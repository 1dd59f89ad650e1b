#include "models/base/input_file.h"

#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim {

InputFile::InputFile(const std::string& path)
    : m_name(printable(path)), m_file(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!m_file) {
        throw InputError(fmt::format("{}: cannot be opened: {}", m_name, std::strerror(errno)));
    }
}

std::size_t InputFile::read(std::span<char> bytes) {
    const int count = gzread(m_file.get(), bytes.data(), static_cast<unsigned>(bytes.size()));
    int code = Z_OK;
    gzerror(m_file.get(), &code);
    if (code != Z_OK) {
        const char* cause =
            code == Z_ERRNO ? std::strerror(errno) : "its gzip data is damaged or truncated";
        throw InputError(fmt::format("{}: cannot be read: {}", m_name, cause));
    }
    m_bytes += count;
    if (m_bytes - m_stretch_start >= kStretchBytes) {
        check_limits();
    }
    return count;
}

void InputFile::check_limits() {
    if (m_bytes > kLongestBytes) {
        throw InputError(fmt::format("{}: it is longer than {} GiB", m_name, kLongestBytes >> 30));
    }
    // A pipe has no offset.
    const std::int64_t offset = gzoffset(m_file.get());
    const std::uint64_t packed = offset - std::exchange(m_stretch_offset, offset);
    const std::uint64_t unpacked = m_bytes - std::exchange(m_stretch_start, m_bytes);
    if (offset >= 0 && packed < unpacked / kMostExpansion) {
        throw InputError(
            fmt::format("{}: its gzip data expands more than {} times, as a gzip bomb's does. If "
                        "you trust the file, unpack it first",
                        m_name, kMostExpansion));
    }
}

}  // namespace hcasim
