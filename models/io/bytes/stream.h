#pragma once

#include <memory>
#include <optional>
#include <string>

#include "models/io/bytes/gzip_check.h"
#include "models/io/bytes/unpacker.h"

namespace hcasim::input {

/// A file's bytes, inflated if it is compressed. Their beginning is kept, so any number of readers
/// may look at it, even in a pipe, but only one may read further. Every method throws InputError.
class Stream : ByteSource {
public:
    Stream(std::string name, std::unique_ptr<ByteSource> packed);

    /// The file's name, made safe to print.
    const std::string& name() const { return m_name; }
    /// The first block, or all of a shorter file.
    std::string_view beginning() const { return m_beginning; }
    /// Returns the number of bytes read, which is 0 only at the end.
    std::size_t read_at(std::uint64_t position, std::span<char> bytes);

private:
    /// Gives the unpacker the packed bytes.
    std::size_t read(std::span<char> bytes) override;
    std::size_t inflate(std::span<char> bytes);

    std::string m_name;
    std::unique_ptr<ByteSource> m_packed;
    std::optional<GzipCheck> m_gzip_check{std::in_place};
    std::unique_ptr<Unpacker> m_unpacker;
    std::string m_beginning;
    std::uint64_t m_inflated = 0;
    bool m_is_at_end = false;
};

/// Opens a file or a pipe. Throws InputError.
std::shared_ptr<Stream> open_on_disk(const std::string& path);

}  // namespace hcasim::input
