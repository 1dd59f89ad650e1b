#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/io/bytes/byte_source.h"

struct archive;
struct archive_entry;

namespace hcasim::input {

class SpooledBytes;

enum class Container : std::uint8_t { none, tar, zip };

/// The kind of archive that starts with these bytes, which have been inflated already.
Container container_of(std::string_view beginning);

/// Wraps one of libarchive's readers. read() returns the bytes of the current entry. Every method
/// throws InputError. The source must outlive the unpacker.
class Unpacker final : public ByteSource {
public:
    /// An unpacker with a single entry: the source inflated, or unchanged if it is not compressed.
    static std::unique_ptr<Unpacker> inflating(std::string name, ByteSource& source);
    static std::unique_ptr<Unpacker> of_tar(std::string name, ByteSource& source);
    /// A zip's directory is at its end, so the source must be one that can seek.
    static std::unique_ptr<Unpacker> of_zip(std::string name, SpooledBytes& source);

    Unpacker(std::string name, ByteSource& source);

    /// Moves to the next entry and returns it, or null at the end.
    archive_entry* next_entry();
    std::size_t read(std::span<char> bytes) override;
    /// Whether gzip, and nothing else, compressed the source.
    bool is_gzip() const;
    [[noreturn]] void fail_as_damaged(std::string_view sign) const;

private:
    void open();
    void check(std::int64_t status) const;

    std::string m_name;
    ByteSource& m_source;
    std::vector<char> m_block;
    /// What the source threw, since that cannot pass through libarchive.
    std::exception_ptr m_failure;
    std::unique_ptr<archive, int (*)(archive*)> m_reader;
    bool m_is_at_end = false;
};

}  // namespace hcasim::input
