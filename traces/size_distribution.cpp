#include "traces/size_distribution.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "models/base/text.h"
#include "models/base/text_file.h"
#include "traces/graph.h"

namespace hcasim::traces {
namespace {

/// Negative if it is no number, or one below zero.
double real_number(std::string_view word) {
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    const bool is_whole_word = error == std::errc{} && end == word.data() + word.size();
    return is_whole_word && std::isfinite(value) ? value : -1;
}

}  // namespace

SizeDistribution SizeDistribution::read(const std::string& path) {
    TextFile file(path);
    SizeDistribution sizes(Bytes{0});
    std::vector<Point>& points = sizes.m_points;
    points.clear();
    std::uint32_t last_line = 0;
    while (!file.next_words().empty()) {
        std::string line(file.line().substr(0, file.line().find('#')));
        std::ranges::replace_if(
            line, [](char letter) { return letter == ',' || letter == ';'; }, ' ');
        const std::vector<std::string_view> words = split_words(line);
        const double bytes = words.empty() ? -1 : real_number(words.front());
        const double share = words.empty() ? -1 : real_number(words.back());
        if (std::exchange(last_line, file.line_number()) == 0 && bytes < 0 && share < 0) {
            // A title row.
            continue;
        }
        if (words.size() != 2 || bytes < 0 || share < 0) {
            file.fail("expected a size in bytes and a cumulative percentage, found " +
                      quote(file.line()));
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
