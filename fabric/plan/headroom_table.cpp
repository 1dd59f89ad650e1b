#include "fabric/plan/headroom_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/base/text.h"
#include "models/io/text_file.h"

namespace hcasim::fabric {
namespace {

HeadroomRow parse_headroom_row(const TextFile& file, const std::vector<std::string_view>& words) {
    if (words.size() != 6 && words.size() != 7) {
        file.fail("expected speed, cable, size, xon, xoff, threshold and perhaps xon_offset");
    }
    const auto bytes = [&](std::size_t column, std::string_view what) {
        return static_cast<std::uint32_t>(file.count(words[column], what, Bytes::mib(256).count()));
    };
    std::string_view cable = words[1];
    cable.remove_suffix(cable.ends_with('m') || cable.ends_with('M') ? 1 : 0);
    HeadroomRow row{Rate::mbps(file.count(words[0], "the speed in Mb/s", 9'600'000)),
                    static_cast<double>(file.count(cable, "the cable's length", 1'000'000))};
    const std::uint32_t size = bytes(2, "the size");
    const std::uint32_t xon = bytes(3, "xon");
    row.headroom = bytes(4, "xoff");
    // NVIDIA's size includes the headroom, and Broadcom's does not.
    row.reserve = size > row.headroom ? std::max(size - row.headroom, xon) : size;
    const bool is_negative = words[5].starts_with('-');
    const auto power =
        static_cast<int>(file.count(words[5].substr(is_negative ? 1 : 0), "the threshold", 10));
    row.alpha = std::ldexp(1, is_negative ? -power : power);
    if (words.size() == 7) {
        row.xon_offset = bytes(6, "xon_offset");
    }
    return row;
}

}  // namespace

HeadroomTable::HeadroomTable(const std::string& path) {
    TextFile file(path);
    m_name = file.name();
    const auto key_of = [](const HeadroomRow& row) {
        return std::pair{row.rate, row.metres};
    };
    for (auto words = file.next_words(); !words.empty(); words = file.next_words()) {
        const HeadroomRow row = parse_headroom_row(file, words);
        const auto place = std::ranges::lower_bound(m_rows, key_of(row), {}, key_of);
        if (place != m_rows.end() && key_of(*place) == key_of(row)) {
            file.fail("an earlier row has the same speed and cable");
        }
        m_rows.insert(place, row);
    }
    if (m_rows.empty()) {
        file.fail("the table has no rows");
    }
}

const HeadroomRow& HeadroomTable::row_for(Rate rate, double metres) const {
    const HeadroomRow* found = nullptr;
    for (const HeadroomRow& row : m_rows) {
        if (row.rate == rate && (found == nullptr || found->metres < metres)) {
            found = &row;
        }
    }
    if (found == nullptr) {
        throw InputError(fmt::format("{}: no row has the speed {}", m_name, to_string(rate)));
    }
    return *found;
}

}  // namespace hcasim::fabric
