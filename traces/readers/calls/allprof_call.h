#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "models/base/pinned.h"
#include "models/io/text_file.h"

namespace hcasim::traces {

/// A line of liballprof: "MPI_Name:start:argument:...:end". Arguments are counted from 1, and an
/// array is two: its address and its items. Everything here throws InputError.
class AllprofCall : Pinned {
public:
    /// Parses the file's present line.
    explicit AllprofCall(const TextFile& file);

    /// The call's name in lower case, without "MPI_".
    std::string_view name() const { return m_fields[0].substr(4); }
    // When the call started and ended, in microseconds, if the line says.
    std::optional<double> start() const { return time_of(m_fields[1]); }
    std::optional<double> end() const { return time_of(m_fields.back()); }

    std::string_view argument(std::size_t place) const;
    std::uint64_t number(std::size_t place, std::string_view what, std::uint64_t most) const;
    /// One of the three numbers of a datatype or a communicator.
    std::uint64_t part(std::size_t place, std::size_t index, std::string_view what,
                       std::uint64_t most) const;
    /// The bytes given by the count at argument `count` and the datatype that follows it.
    std::uint64_t bytes_at(std::size_t count) const;
    /// The bytes for each of `size` ranks, from the array at argument `counts` and the datatype at
    /// argument `type`.
    std::vector<std::uint64_t> sizes_at(std::size_t counts, std::size_t type,
                                        std::uint32_t size) const;

private:
    std::optional<double> time_of(std::string_view field) const;

    const TextFile& m_file;
    std::string m_line;
    std::vector<std::string_view> m_fields;
};

}  // namespace hcasim::traces
