#include "testbenches/cli/calibrate/findings.h"

#include <boost/math/statistics/univariate_statistics.hpp>
#include <fmt/format.h>

#include <cmath>

#include "testbenches/cli/output/json_text.h"
#include "testbenches/cli/output/table.h"
#include "testbenches/results/result.h"

namespace hcasim::cli {
namespace {

/// The plots show errors up to this size, each way.
constexpr double kPlottedError = 0.5;

double median_size(Values errors) {
    for (double& error : errors) {
        error = std::abs(std::expm1(error));
    }
    return boost::math::statistics::median(errors);
}

double error_of(const Json& point, const char* key) {
    return point[key].get<double>() / point["measured_us"].get<double>() - 1;
}

/// From 0 at the left or bottom to 1.
double plotted(double error) {
    return (std::clamp(error / kPlottedError, -1.0, 1.0) + 1) / 2;
}

std::string strip_plot(const Json& point) {
    constexpr std::size_t kCells = 40;
    std::string strip(kCells + 1, '.');
    strip[kCells / 2] = '|';
    strip[std::lround(plotted(error_of(point, "before_us")) * kCells)] = 'o';
    strip[std::lround(plotted(error_of(point, "after_us")) * kCells)] = '*';
    return strip;
}

std::string title_of(const Json& series) {
    return fmt::format(
        "{}: {}{}", as_text(series["file"]), as_text(series["test"]),
        series.contains("ranks") ? fmt::format(" on {} ranks", as_count(series["ranks"])) : "");
}

std::string series_text(const Json& series) {
    std::string text = title_of(series) + "\n";
    for (const auto& taken : series["from_log"].items()) {
        text += fmt::format("The log says that {} is {}.\n", taken.key(), as_text(taken.value()));
    }
    std::vector<Row> rows{{"#bytes", "measured (us)", "before (us)", "error", "after (us)", "error",
                           "-50%   o before    0    * after     +50%"}};
    for (const Json& point : series["points"]) {
        rows.push_back({as_fixed<0>(point["bytes"]), as_fixed<2>(point["measured_us"]),
                        as_fixed<2>(point["before_us"]),
                        fmt::format("{:+.1f}%", 100 * error_of(point, "before_us")),
                        as_fixed<2>(point["after_us"]),
                        fmt::format("{:+.1f}%", 100 * error_of(point, "after_us")),
                        strip_plot(point)});
    }
    text += rows.size() > 1 ? format_table(rows, false) : "";
    for (const Json& row : series["set_aside"]) {
        text += fmt::format("Set aside: {} bytes, at line {}, for {}.\n", row["bytes"].dump(),
                            row["line"].dump(), as_text(row["reason"]));
    }
    return text + "\n";
}

std::string as_markup(std::string_view text) {
    std::string markup;
    for (const char letter : text) {
        const bool is_special = letter == '<' || letter == '>' || letter == '&';
        markup +=
            is_special ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
    }
    return markup;
}

constexpr int kPanelWidth = 760;
constexpr int kPanelHeight = 280;

std::string series_panel(const Json& series) {
    constexpr int kLeft = 60;
    constexpr int kWidth = 660;
    constexpr int kBottom = 240;
    constexpr int kHeight = 200;
    const Json& points = series["points"];
    const auto power_of = [](const Json& point) {
        return std::log2(std::max(point["bytes"].get<double>(), 1.0));
    };
    const auto [least, most] = std::ranges::minmax(points, {}, power_of);
    const double first = power_of(least);
    const double span = std::max(power_of(most) - first, 1.0);
    const auto x_of = [&](const Json& point) {
        return kLeft + kWidth * (power_of(point) - first) / span;
    };
    std::string svg = fmt::format(
        "<text x='{}' y='20'>{}: error in time, <tspan fill='#999'>before</tspan> and "
        "<tspan fill='#06c'>after</tspan> the fit</text>\n",
        kLeft, as_markup(title_of(series)));
    for (const double error : {-0.5, -0.25, 0.0, 0.25, 0.5}) {
        svg += fmt::format(
            "<path d='M{0} {1:.1f}h{2}' stroke='{3}'/>"
            "<text x='{4}' y='{1:.1f}' text-anchor='end'>{5:+.0f}%</text>\n",
            kLeft, kBottom - kHeight * plotted(error), kWidth, error == 0 ? "#333" : "#ddd",
            kLeft - 6, 100 * error);
    }
    for (std::size_t index = 0; index < points.size(); index += 1 + points.size() / 9) {
        svg += fmt::format("<text x='{:.1f}' y='{}' text-anchor='middle'>{}</text>\n",
                           x_of(points[index]), kBottom + 18,
                           readable(Bytes{points[index]["bytes"].get<std::uint64_t>()}));
    }
    for (const auto& [key, colour] :
         {std::pair{"before_us", "#999"}, std::pair{"after_us", "#06c"}}) {
        for (const Json& point : points) {
            svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='4' fill='{}'/>\n", x_of(point),
                               kBottom - kHeight * plotted(error_of(point, key)), colour);
        }
    }
    return svg;
}

}  // namespace

Json findings_of(const CalibrationModel& model, const std::vector<Series>& all,
                 const Values& first_errors, const Fit& fit) {
    Json json{{"format_version", bench::kResultFormatVersion},
              {"median_error_before", median_size(first_errors)},
              {"median_error_after", median_size(fit.errors)},
              {"parameters", Json::array()}};
    for (std::size_t index = 0; index < model.knobs().size(); ++index) {
        const Knob& knob = model.knobs()[index];
        if (fit.parameters[index] != 0 || is_auto(knob.before)) {
            json["parameters"].push_back({{"key", knob.key},
                                          {"before", knob.before},
                                          {"after", knob.text_at(fit.parameters[index])}});
        }
    }
    std::size_t point = 0;
    for (const Series& series : all) {
        Json own{{"file", series.file}, {"test", series.subject}};
        if (series.is_collective()) {
            own["ranks"] = series.ranks;
        }
        own.update({{"from_log", Json::object()},
                    {"points", Json::array()},
                    {"set_aside", Json::array()}});
        for (const bench::Setting& setting : model.taken_from(series)) {
            own["from_log"][setting.key] = printable(setting.value);
        }
        for (const auto& [line, bytes, time_us, flaw] : series.samples) {
            if (!flaw.empty()) {
                own["set_aside"].push_back({{"line", line}, {"bytes", bytes}, {"reason", flaw}});
                continue;
            }
            own["points"].push_back({{"bytes", bytes},
                                     {"measured_us", time_us},
                                     {"before_us", time_us * std::exp(first_errors[point])},
                                     {"after_us", time_us * std::exp(fit.errors[point])}});
            ++point;
        }
        json["series"].push_back(own);
    }
    return json;
}

std::string findings_text(const Json& findings) {
    std::string text;
    for (const Json& series : findings["series"]) {
        text += series_text(series);
    }
    std::vector<Row> rows{{"Parameter", "Before", "After"}};
    for (const Json& parameter : findings["parameters"]) {
        rows.push_back(
            {as_text(parameter["key"]), as_text(parameter["before"]), as_text(parameter["after"])});
    }
    rows.push_back({"Median error",
                    fmt::format("{:.1f}%", 100 * findings["median_error_before"].get<double>()),
                    fmt::format("{:.1f}%", 100 * findings["median_error_after"].get<double>())});
    return text + format_table(rows, true);
}

std::string findings_svg(const Json& findings) {
    std::string panels;
    int height = 0;
    for (const Json& series : findings["series"]) {
        if (!series["points"].empty()) {
            panels += fmt::format("<g transform='translate(0 {})'>\n{}</g>\n", height,
                                  series_panel(series));
            height += kPanelHeight;
        }
    }
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{}' height='{}' "
        "font-family='sans-serif' font-size='12' style='background:white'>\n{}</svg>\n",
        kPanelWidth, height, panels);
}

}  // namespace hcasim::cli
