#include "traces/options/size_distribution.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "models/base/text.h"
#include "models/io/text_file.h"
#include "traces/graph/graph.h"

namespace hcasim::traces {
namespace {

/// Negative if it is no number, or one below zero.
double real_number(std::string_view word) {
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    const bool is_whole_word = error == std::errc{} && end == word.data() + word.size();
    return is_whole_word && std::isfinite(value) ? value : -1;
}

/// Its cells up to the last that has anything in it. The share loses any % sign and decimal comma.
std::vector<std::string> row_of(std::string_view line) {
    // A spreadsheet's errors look like comments.
    const bool is_error = line.starts_with("#DIV/0!") || line.starts_with("#N/A") ||
                          line.starts_with("#REF!") || line.starts_with("#VALUE!");
    const std::string text = with_plain_spaces(line.substr(0, line.find('#', is_error ? 1 : 0)));
    const std::size_t separator =
        text.find(';') != std::string::npos ? text.find(';') : text.find(',');
    std::vector<std::string> cells =
        split_cells(text, separator == std::string::npos ? ' ' : text[separator]);
    while (!cells.empty() && cells.back().empty()) {
        cells.pop_back();
    }
    if (cells.size() == 2) {
        std::ranges::replace(cells[1], ',', '.');
        cells[1].erase(cells[1].find_last_not_of("% ") + 1);
    }
    return cells;
}

}  // namespace

SizeDistribution SizeDistribution::read(const std::string& path) {
    TextFile file(path);
    SizeDistribution sizes(Bytes{0});
    std::vector<Point>& points = sizes.m_points;
    points.clear();
    std::uint32_t last_line = 0;
    while (file.next_line()) {
        const std::vector<std::string> words = row_of(file.line());
        const double bytes = words.empty() ? -1 : real_number(words.front());
        const double share = words.empty() ? -1 : real_number(words.back());
        const bool is_title = points.empty() && bytes < 0 && share < 0;
        if (words.empty() || is_title) {
            continue;
        }
        last_line = file.line_number();
        if (words.size() != 2 || bytes < 0 || share < 0) {
            file.fail("expected a size in bytes and a cumulative percentage, found " +
                      quote(file.line()));
        }
        if (words[0].size() > 4 && words[0].rfind('.') == words[0].size() - 4 &&
            words[0].find_first_of("eE") == std::string::npos) {
            file.fail(quote(words[0]) +
                      " may have a point between its thousands: write whole bytes");
        }
        if (bytes > static_cast<double>(kMaxMessageBytes)) {
            file.fail("the size is more than " + with_commas(kMaxMessageBytes));
        }
        if (!points.empty() && (bytes < points.back().bytes || share < points.back().share)) {
            file.fail("the sizes and their cumulative shares must not fall");
        }
        points.push_back({bytes, share});
    }
    if (points.empty() || (points.back().share != 100 && points.back().share != 1)) {
        file.fail_at(last_line, "the last cumulative share must be 100, or 1");
    }
    const double whole = points.back().share;
    for (Point& point : points) {
        point.share /= whole;
    }
    if (sizes.mean() == 0) {
        file.fail_at(last_line, "every flow would be empty");
    }
    return sizes;
}

double SizeDistribution::mean() const {
    Point last{m_points.front().bytes, 0};
    double sum = 0;
    for (const Point point : m_points) {
        sum += (point.share - last.share) * (point.bytes + last.bytes) / 2;
        last = point;
    }
    return sum;
}

std::uint64_t SizeDistribution::at(double share) const {
    const auto above = std::ranges::lower_bound(m_points, share, {}, &Point::share);
    if (above == m_points.begin()) {
        return std::llround(above->bytes);
    }
    const Point below = *std::prev(above);
    const double along = (share - below.share) / (above->share - below.share);
    return std::max(1LL, std::llround(std::lerp(below.bytes, above->bytes, along)));
}

}  // namespace hcasim::traces
