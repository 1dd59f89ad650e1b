#include "testbenches/cli/calibrate/series.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace hcasim::cli {
namespace {

/// A change of protocol makes a step in a sweep, but seldom one this high.
constexpr double kOutlier = 1.4;

std::vector<Sample*> sound_samples(Series& series) {
    std::vector<Sample*> sound;
    for (Sample& sample : series.samples) {
        if (sample.flaw.empty()) {
            sound.push_back(&sample);
        }
    }
    std::ranges::stable_sort(sound, {}, &Sample::bytes);
    return sound;
}

/// An outlier is far from what its neighbours suggest, and on the wrong side of one: time does not
/// fall as size grows. `sign` is +1 for those that are slow, and -1 for those that are fast.
void mark_outliers(Series& series, int sign) {
    const std::vector<Sample*> sound = sound_samples(series);
    for (std::size_t index = 0; index < sound.size() && sound.size() > 2; ++index) {
        const bool is_first = index == 0;
        const bool is_last = index + 1 == sound.size();
        if (sign > 0 ? is_last : is_first) {
            continue;
        }
        const double before = sound[is_first ? 1 : index - 1]->time_us;
        const double after = sound[is_last ? index - 1 : index + 1]->time_us;
        const double time = sound[index]->time_us;
        const double ratio = time / std::sqrt(before * after);
        const bool is_out_of_order = sign > 0 ? time > after : time < before;
        if (is_out_of_order && std::pow(ratio, sign) > kOutlier) {
            sound[index]->flaw =
                fmt::format("it took {:.2f} times what its neighbours suggest", ratio);
        }
    }
}

}  // namespace

std::optional<double> number_in(std::string_view word) {
    double value = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    const bool is_whole_word = error == std::errc{} && end == word.data() + word.size();
    return is_whole_word && std::isfinite(value) && value >= 0 ? std::optional(value)
                                                               : std::nullopt;
}

std::vector<Series> read_series(const std::string& path, const Hints& hints) {
    std::vector<Series> all = read_nccl_tests(TextFile(path), hints);
    std::ranges::move(read_perftest(TextFile(path)), std::back_inserter(all));
    for (Series& series : all) {
        mark_outliers(series, +1);
        mark_outliers(series, -1);
    }
    if (std::ranges::all_of(all, [](Series& series) { return sound_samples(series).empty(); })) {
        throw InputError(fmt::format("{}: it has no {}row of nccl-tests' or perftest's table",
                                     TextFile(path).name(), all.empty() ? "" : "sound "));
    }
    return all;
}

}  // namespace hcasim::cli
