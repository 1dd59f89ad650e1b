#include "models/io/bytes/stream.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::input {
namespace {

class DiskBytes final : public ByteSource {
public:
    explicit DiskBytes(const std::string& path)
        : m_name(printable(path)), m_file(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
        if (m_file < 0) {
            fail("opened");
        }
    }

    ~DiskBytes() override { close(m_file); }

    std::size_t read(std::span<char> bytes) override {
        const ssize_t count = ::read(m_file, bytes.data(), bytes.size());
        if (count < 0) {
            fail("read");
        }
        return count;
    }

private:
    [[noreturn]] void fail(std::string_view action) const {
        throw InputError(fmt::format("{}: cannot be {}: {}", m_name, action, std::strerror(errno)));
    }

    std::string m_name;
    int m_file;
};

}  // namespace

Stream::Stream(std::string name, std::unique_ptr<ByteSource> packed)
    : m_name(std::move(name)),
      m_packed(std::move(packed)),
      m_unpacker(Unpacker::inflating(m_name, *this)),
      m_beginning(kBlockBytes, 0) {
    if (!m_unpacker->is_gzip()) {
        m_gzip_check.reset();
    }
    while (m_inflated < kBlockBytes && !m_is_at_end) {
        inflate(std::span(m_beginning).subspan(m_inflated));
    }
    m_beginning.resize(m_inflated);
}

std::size_t Stream::read(std::span<char> bytes) {
    const std::size_t count = m_packed->read(bytes);
    if (m_gzip_check && count > 0) {
        m_gzip_check->add_packed({bytes.data(), count});
    }
    return count;
}

std::size_t Stream::inflate(std::span<char> bytes) {
    if (m_is_at_end) {
        return 0;
    }
    const std::size_t count = m_unpacker->read(bytes);
    m_is_at_end = count == 0;
    m_inflated += count;
    if (m_inflated > kLongestBytes) {
        throw InputError(fmt::format("{}: it is longer than {} GiB", m_name, kLongestBytes >> 30));
    }
    if (m_gzip_check) {
        m_gzip_check->add_inflated({bytes.data(), count});
        if (m_is_at_end && !m_gzip_check->holds()) {
            m_unpacker->fail_as_damaged("its gzip checksum is wrong");
        }
    }
    return count;
}

std::size_t Stream::read_at(std::uint64_t position, std::span<char> bytes) {
    if (position < m_beginning.size()) {
        return m_beginning.copy(bytes.data(), bytes.size(), position);
    }
    if (position != m_inflated) {
        throw InputError(m_name + ": it must be read twice, which a pipe cannot be. Save it first");
    }
    return inflate(bytes);
}

std::shared_ptr<Stream> open_on_disk(const std::string& path) {
    return std::make_shared<Stream>(printable(path), std::make_unique<DiskBytes>(path));
}

}  // namespace hcasim::input
