#include "models/io/bytes/spool.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>
#include <vector>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::input {
namespace {

std::string temporary_folder() {
    const char* chosen = std::getenv("TMPDIR");
    return chosen == nullptr || *chosen == 0 ? "/tmp" : chosen;
}

int open_nameless_file() {
    std::string path = temporary_folder() + "/hcasim-XXXXXX";
    const int file = mkostemp(path.data(), O_CLOEXEC);
    if (file >= 0) {
        unlink(path.c_str());
    }
    return file;
}

}  // namespace

std::shared_ptr<Spool> Spool::shared() {
    static std::weak_ptr<Spool> present;
    std::shared_ptr<Spool> spool = present.lock();
    if (!spool) {
        spool = std::make_shared<Spool>();
        present = spool;
    }
    return spool;
}

Spool::~Spool() {
    if (m_file >= 0) {
        close(m_file);
    }
}

bool Spool::write(std::span<const char> bytes) {
    if (m_file < 0) {
        m_file = open_nameless_file();
    }
    while (m_file >= 0 && !bytes.empty()) {
        const ssize_t count = pwrite(m_file, bytes.data(), bytes.size(), m_length);
        if (count < 0) {
            return false;
        }
        m_length += count;
        bytes = bytes.subspan(count);
    }
    return bytes.empty();
}

Spool::Extent Spool::append(ByteSource& source, const std::string& name) {
    const std::uint64_t start = m_length;
    std::vector<char> block(kBlockBytes);
    while (const std::size_t count = source.read(block)) {
        if (m_length + count > kLongestBytes) {
            throw InputError(
                fmt::format("{}: it unpacks to more than {} GiB", name, kLongestBytes >> 30));
        }
        if (!write(std::span(block).first(count))) {
            const std::string cause = std::strerror(errno);
            throw InputError(
                fmt::format("{}: cannot be unpacked in {}: {}. TMPDIR chooses another folder", name,
                            printable(temporary_folder()), cause));
        }
    }
    return {start, m_length - start};
}

void Spool::read(std::uint64_t start, std::span<char> bytes) const {
    if (!bytes.empty() && pread(m_file, bytes.data(), bytes.size(), start) != std::ssize(bytes)) {
        throw std::system_error(errno, std::generic_category(), "a temporary file cannot be read");
    }
}

std::size_t SpooledBytes::read(std::span<char> bytes) {
    const std::size_t count = std::min<std::uint64_t>(bytes.size(), m_extent.length - m_position);
    m_spool->read(m_extent.start + m_position, bytes.first(count));
    m_position += count;
    return count;
}

std::optional<std::int64_t> SpooledBytes::seek(std::int64_t offset, int whence) {
    std::uint64_t position = offset;
    if (whence != SEEK_SET) {
        position += whence == SEEK_END ? m_extent.length : m_position;
    }
    if (position > m_extent.length) {
        return std::nullopt;
    }
    m_position = position;
    return position;
}

}  // namespace hcasim::input
