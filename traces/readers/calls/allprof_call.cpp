#include "traces/readers/calls/allprof_call.h"

#include <fmt/format.h>

#include "models/base/text.h"
#include "models/base/units.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {

AllprofCall::AllprofCall(const TextFile& file)
    : m_file(file),
      m_line(lower_case(with_plain_spaces(file.line()))),
      m_fields(split(m_line, ':')) {
    if (!m_line.starts_with("mpi_") || m_fields.size() < 3) {
        file.fail("a call is written as MPI_Name:start:arguments:end");
    }
}

std::optional<double> AllprofCall::time_of(std::string_view field) const {
    try {
        return field == "-" ? std::nullopt : std::optional(parse_real(field));
    } catch (const InputError& error) {
        m_file.fail(fmt::format("the time: {}", error.what()));
    }
}

std::string_view AllprofCall::argument(std::size_t place) const {
    if (place + 2 >= m_fields.size()) {
        m_file.fail("the call has too few arguments: is the file truncated?");
    }
    return m_fields[place + 1];
}

std::uint64_t AllprofCall::number(std::size_t place, std::string_view what,
                                  std::uint64_t most) const {
    return m_file.count(argument(place), what, most);
}

std::uint64_t AllprofCall::part(std::size_t place, std::size_t index, std::string_view what,
                                std::uint64_t most) const {
    const std::vector<std::string_view> parts = split(argument(place), ',');
    if (parts.size() != 3) {
        m_file.fail(fmt::format(
            "argument {} should be three numbers with commas. liballprof2 writes one, and its "
            "files lack the sizes of datatypes: record with liballprof, or with 'hcasim record'",
            place));
    }
    return m_file.count(parts[index], what, most);
}

std::uint64_t AllprofCall::bytes_at(std::size_t count) const {
    return number(count, "the count", kAny) * part(count + 1, 1, "the datatype's size", kAny);
}

std::vector<std::uint64_t> AllprofCall::sizes_at(std::size_t counts, std::size_t type,
                                                 std::uint32_t size) const {
    const std::uint64_t element = part(type, 1, "the datatype's size", kAny);
    std::vector<std::uint64_t> sizes;
    for (const std::string_view count : split(argument(counts), ',')) {
        sizes.push_back(
            std::min(m_file.count(count, "a count", kAny) * element, kMaxMessageBytes + 1));
    }
    if (sizes.size() != size) {
        m_file.fail(
            fmt::format("argument {} has {} counts for {} ranks", counts, sizes.size(), size));
    }
    return sizes;
}

}  // namespace hcasim::traces
