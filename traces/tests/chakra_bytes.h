// Chakra files, encoded by the rules of protobuf's wire format without its library.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace hcasim::traces::chakra {

inline std::string varint(std::uint64_t value) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7) {
        bytes += static_cast<char>(value | 0x80);
    }
    return bytes + static_cast<char>(value);
}

inline std::string number_field(int field, std::uint64_t value) {
    return varint(field << 3) + varint(value);
}

inline std::string bytes_field(int field, const std::string& bytes) {
    return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

/// Field 9 holds an int64.
inline std::string attribute(const std::string& name, std::uint64_t value, int field = 9) {
    return bytes_field(10, bytes_field(1, name) + number_field(field, value));
}

inline std::string node(std::uint64_t id, std::uint64_t type, const std::string& rest) {
    return (id == 0 ? "" : number_field(1, id)) + number_field(3, type) + rest;
}

inline std::string file_of(std::vector<std::string> records) {
    records.insert(records.begin(), bytes_field(1, "0.0.4"));
    std::string bytes;
    for (const std::string& record : records) {
        bytes += varint(record.size()) + record;
    }
    return bytes;
}

}  // namespace hcasim::traces::chakra
