#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hcasim::input {

/// Checks inflated data against the CRC and the length that end a gzip file. libarchive checks
/// those of every other format, but skips gzip's, and would accept a damaged file.
class GzipCheck {
public:
    void add_packed(std::string_view bytes);
    void add_inflated(std::string_view bytes);
    /// Whether the data matches the trailer. Call it once everything has been inflated.
    bool holds() const;

private:
    struct Trailer {
        std::uint32_t crc = 0;
        std::uint64_t length = 0;
    };

    bool ends_with(Trailer trailer) const;

    /// The last packed bytes, which hold the last trailer and any padding after it.
    std::string m_tail;
    Trailer m_inflated;
    /// In a file of several members, the combined trailers of all the members but the last.
    Trailer m_earlier;
};

}  // namespace hcasim::input
