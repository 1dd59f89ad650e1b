#pragma once

#include <memory>
#include <optional>
#include <string>

#include "models/io/bytes/byte_source.h"

namespace hcasim::input {

/// A temporary file that holds what was unpacked. It has no name, so it is gone with the process,
/// however that ends.
class Spool : Pinned {
public:
    struct Extent {
        std::uint64_t start = 0;
        std::uint64_t length = 0;
    };

    /// The spool that all archives share, since a process may have only so many files open.
    static std::shared_ptr<Spool> shared();

    Spool() = default;
    ~Spool();

    /// Copies all of `source` to the end of the spool. Throws InputError, with `name` as the place.
    Extent append(ByteSource& source, const std::string& name);
    void read(std::uint64_t start, std::span<char> bytes) const;

private:
    bool write(std::span<const char> bytes);

    int m_file = -1;
    std::uint64_t m_length = 0;
};

/// One extent of a spool.
class SpooledBytes final : public ByteSource {
public:
    SpooledBytes(std::shared_ptr<const Spool> spool, Spool::Extent extent)
        : m_spool(std::move(spool)), m_extent(extent) {}

    std::size_t read(std::span<char> bytes) override;
    /// Seeks as lseek does. Returns the new position, or nothing if that is outside the extent.
    std::optional<std::int64_t> seek(std::int64_t offset, int whence);

private:
    std::shared_ptr<const Spool> m_spool;
    Spool::Extent m_extent;
    std::uint64_t m_position = 0;
};

}  // namespace hcasim::input
