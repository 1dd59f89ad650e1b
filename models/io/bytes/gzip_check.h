#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace hcasim::input {

/// Holds inflated data to the CRC and the length that end a gzip file. libarchive checks those of
/// every other format, but skips gzip's, and would give a damaged file's wrong bytes as good.
class GzipCheck {
public:
    void add_packed(std::string_view bytes);
    void add_inflated(std::string_view bytes);
    /// Call it once all has been inflated.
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
    /// In a file of several members, the sum of the trailers that another member follows.
    Trailer m_earlier;
};

}  // namespace hcasim::input
