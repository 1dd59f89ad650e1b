#include "models/io/bytes/unpacker.h"

#include <archive.h>
#include <fmt/format.h>

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/io/bytes/spool.h"

namespace hcasim::input {
namespace {

/// For a method whose library it lacks, libarchive would start a program. Those are left out.
void support_compression(archive* reader) {
    if (archive_zlib_version() != nullptr) {
        archive_read_support_filter_gzip(reader);
    }
    if (archive_libzstd_version() != nullptr) {
        archive_read_support_filter_zstd(reader);
    }
    if (archive_liblzma_version() != nullptr) {
        archive_read_support_filter_xz(reader);
    }
    if (archive_bzlib_version() != nullptr) {
        archive_read_support_filter_bzip2(reader);
    }
}

bool is_tar(archive* reader) {
    return (archive_format(reader) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
}

}  // namespace

Container container_of(std::string_view beginning) {
    const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
    archive_read_support_format_tar(reader.get());
    archive_read_support_format_zip_streamable(reader.get());
    if (archive_read_open_memory(reader.get(), beginning.data(), beginning.size()) != ARCHIVE_OK) {
        return Container::none;
    }
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.get(), &entry);
    if (!is_tar(reader.get())) {
        return Container::zip;
    }
    // Any file that starts with zeros passes for an empty tar.
    return status == ARCHIVE_EOF ? Container::none : Container::tar;
}

Unpacker::Unpacker(std::string name, ByteSource& source)
    : m_name(std::move(name)),
      m_source(source),
      m_block(kBlockBytes),
      m_reader(archive_read_new(), archive_read_free) {
    if (!m_reader) {
        throw std::bad_alloc();
    }
}

std::unique_ptr<Unpacker> Unpacker::inflating(std::string name, ByteSource& source) {
    auto unpacker = std::make_unique<Unpacker>(std::move(name), source);
    support_compression(unpacker->m_reader.get());
    archive_read_support_format_raw(unpacker->m_reader.get());
    archive_read_support_format_empty(unpacker->m_reader.get());
    unpacker->open();
    unpacker->next_entry();
    return unpacker;
}

std::unique_ptr<Unpacker> Unpacker::of_tar(std::string name, ByteSource& source) {
    auto unpacker = std::make_unique<Unpacker>(std::move(name), source);
    archive_read_support_format_tar(unpacker->m_reader.get());
    unpacker->open();
    return unpacker;
}

std::unique_ptr<Unpacker> Unpacker::of_zip(std::string name, SpooledBytes& source) {
    auto unpacker = std::make_unique<Unpacker>(std::move(name), source);
    archive* reader = unpacker->m_reader.get();
    archive_read_support_format_zip_seekable(reader);
    archive_read_set_seek_callback(reader, [](archive*, void* self, la_int64_t offset, int whence) {
        auto& bytes = static_cast<SpooledBytes&>(static_cast<Unpacker*>(self)->m_source);
        return bytes.seek(offset, whence).value_or(ARCHIVE_FATAL);
    });
    unpacker->open();
    return unpacker;
}

void Unpacker::open() {
    const auto read_block = [](archive*, void* self, const void** block) -> la_ssize_t {
        auto* unpacker = static_cast<Unpacker*>(self);
        *block = unpacker->m_block.data();
        try {
            return static_cast<la_ssize_t>(unpacker->m_source.read(unpacker->m_block));
        } catch (...) {
            unpacker->m_failure = std::current_exception();
            return ARCHIVE_FATAL;
        }
    };
    check(archive_read_open(m_reader.get(), this, nullptr, read_block, nullptr));
}

void Unpacker::fail_as_damaged(std::string_view sign) const {
    throw InputError(fmt::format("{}: cannot be unpacked: it is damaged or truncated{}", m_name,
                                 sign.empty() ? "" : fmt::format(" ({})", printable(sign))));
}

void Unpacker::check(std::int64_t status) const {
    if (m_failure) {
        std::rethrow_exception(m_failure);
    }
    if (status >= ARCHIVE_OK) {
        return;
    }
    // libarchive crashes if it is asked this before it has found a format.
    if (archive_format(m_reader.get()) != 0 &&
        archive_read_has_encrypted_entries(m_reader.get()) > 0) {
        throw InputError(m_name + ": cannot be unpacked: it needs a password. Unpack it first");
    }
    const char* message = archive_error_string(m_reader.get());
    const std::string_view cause = trimmed(message == nullptr ? "" : message);
    if (cause.starts_with("Unsupported")) {
        throw InputError(
            fmt::format("{}: cannot be unpacked: {}. Unpack it first", m_name, printable(cause)));
    }
    fail_as_damaged(cause.starts_with("Unrecognized") ? "" : cause);
}

archive_entry* Unpacker::next_entry() {
    constexpr std::int64_t kTarBlockBytes = 512;
    archive* reader = m_reader.get();
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader, &entry);
    // A warning is of an owner's or a file's name that is in another encoding.
    check(status == ARCHIVE_WARN ? ARCHIVE_OK : status);
    m_is_at_end = status == ARCHIVE_EOF;
    if (m_is_at_end && is_tar(reader) &&
        archive_filter_bytes(reader, 0) < archive_read_header_position(reader) + kTarBlockBytes) {
        fail_as_damaged("the mark that ends a tar archive is missing");
    }
    return m_is_at_end ? nullptr : entry;
}

std::size_t Unpacker::read(std::span<char> bytes) {
    if (m_is_at_end) {
        return 0;
    }
    const la_ssize_t count = archive_read_data(m_reader.get(), bytes.data(), bytes.size());
    check(count);
    return count;
}

bool Unpacker::is_gzip() const {
    // The source itself counts as a filter.
    return archive_filter_count(m_reader.get()) == 2 &&
           archive_filter_code(m_reader.get(), 0) == ARCHIVE_FILTER_GZIP;
}

}  // namespace hcasim::input
