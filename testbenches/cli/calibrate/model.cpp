#include "testbenches/cli/calibrate/model.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <thread>

#include "models/base/parameters.h"
#include "testbenches/cli/child_process.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/runs.h"

namespace hcasim::cli {
namespace {

/// No parameter moves by more than this factor.
constexpr double kMostChange = 10;
constexpr double kFirstChannelLaunchNs = 80;
/// A collective over servers that moves more than this, over all its ranks, takes seconds.
constexpr double kBytesOfASlowPoint = 1 << 30;

bool is_slow(const CalibrationModel::Point& point) {
    const Series& series = *point.series;
    return (series.ranks > 8 || series.gpus_per_host > 0) &&
           static_cast<double>(point.sample->bytes) * series.ranks > kBytesOfASlowPoint;
}

/// Enough messages for the start of a run not to count.
std::optional<std::uint64_t> iterations_for(const Series& series, std::uint64_t bytes) {
    if (series.is_collective()) {
        return std::nullopt;
    }
    return series.subject.ends_with("_lat")
               ? 5
               : std::min<std::uint64_t>(2000, 4 + (64U << 20) / std::max<std::uint64_t>(bytes, 1));
}

}  // namespace

std::string Knob::text_at(double exponent) const {
    const double value = start * std::exp(exponent);
    switch (unit) {
    case Unit::nanoseconds:
        return fmt::format("{:.0f}ns", value);
    case Unit::gigabits_per_second:
        return fmt::format("{:.1f}G", value);
    default:
        return fmt::format("{:.3f}", std::min(value, 1.0));
    }
}

CalibrationModel::CalibrationModel(const Arguments& arguments, const std::vector<Series>& all)
    : m_arguments(arguments) {
    for (const Series& series : all) {
        const bench::Config config = bench::make_config(settings_for(series));
        if (config.nets.size() > 1) {
            throw InputError("--net: the measurements were made on one fabric, so name one");
        }
        if (series.is_collective() && config.server.preset == traces::ServerOptions::Preset::none) {
            throw InputError(fmt::format(
                "{}: it does not name a GPU that has a preset: give the nearest with --server",
                series.file));
        }
        if (series.is_collective() && config.player.library == traces::Library::mpi) {
            throw InputError("--library: nccl-tests measures NCCL");
        }
        m_has_both_kinds = m_has_both_kinds || series.command != all.front().command;
        for (const Sample& sample : series.samples) {
            if (sample.flaw.empty()) {
                m_points.push_back({&series, &sample});
            }
        }
    }
}

bool CalibrationModel::is_given(std::string_view key) const {
    return std::ranges::any_of(m_arguments.settings, [key](const bench::Setting& setting) {
        return equal_ignoring_case(setting.key, key);
    });
}

std::vector<bench::Setting> CalibrationModel::taken_from(const Series& series) const {
    std::vector<bench::Setting> taken = series.of_cluster;
    std::erase_if(taken, [this](const bench::Setting& setting) {
        return is_given(setting.key) && setting.key != "nccl.variables";
    });
    std::vector<bench::Setting> all = taken;
    all.insert(all.end(), m_arguments.settings.begin(), m_arguments.settings.end());
    // The hosts of a rack-wide server each have only a few of its GPUs.
    const std::uint32_t whole = bench::make_config(all).server.gpus;
    if (series.gpus_per_host > 0 && series.gpus_per_host < whole && whole <= 8 &&
        !is_given("server.gpus")) {
        taken.push_back({"server.gpus", std::to_string(series.gpus_per_host), series.file});
    }
    return taken;
}

std::vector<bench::Setting> CalibrationModel::settings_for(const Series& series) const {
    std::vector<bench::Setting> all = taken_from(series);
    all.insert(all.end(), series.of_test.begin(), series.of_test.end());
    all.insert(all.end(), m_arguments.settings.begin(), m_arguments.settings.end());
    return all;
}

double CalibrationModel::time_us(const Point& point, const Values& exponents) const {
    const Series& series = *point.series;
    std::vector<bench::Setting> settings = settings_for(series);
    for (std::size_t knob = 0; knob < exponents.size(); ++knob) {
        settings.push_back({m_knobs[knob].key, m_knobs[knob].text_at(exponents[knob]), "the fit"});
    }
    Arguments run{series.command, series.subject, bench::make_config(settings)};
    if (m_has_both_kinds) {
        // A flag may be meant for only the other kind of log.
        run.config.keys_changed_by_flags.clear();
    }
    run.config.size = Bytes{point.sample->bytes};
    run.config.trace.iterations = iterations_for(series, point.sample->bytes);
    run.config.trace.ranks = series.is_collective() ? std::optional(series.ranks) : std::nullopt;
    run.config.fast = is_slow(point);
    const std::string place = fmt::format("{}:{}", series.file, point.sample->line);
    try {
        const Json result = measure(series.is_collective() ? collective : perf, run).front();
        if (result["status"] != "ok") {
            throw SimulationError(fmt::format("{}: its run did not end well: {}", place,
                                              result["problems"][0].get<std::string>()));
        }
        const Json& row = result["results"][0];
        return row.contains("mpps")
                   ? 1 / row["mpps"].get<double>()
                   : row[series.is_collective() ? "time_us" : "latency_us"].get<double>();
    } catch (const InputError& error) {
        throw error.at(place);
    }
}

std::vector<Values> CalibrationModel::errors(const std::vector<Values>& parameters,
                                             const std::vector<std::size_t>& points) const {
    const std::size_t runs = parameters.size() * points.size();
    const std::size_t cores = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1, runs);
    const std::vector<std::string> answers = run_in_children(cores, [&](std::size_t core) {
        Values own;
        for (std::size_t run = core; run < runs; run += cores) {
            const Point& point = m_points[points[run % points.size()]];
            own.push_back(
                std::log(time_us(point, parameters[run / points.size()]) / point.sample->time_us));
        }
        return Json(own).dump();
    });
    std::vector<Values> all(parameters.size(), Values(points.size()));
    for (std::size_t core = 0; core < cores; ++core) {
        std::size_t run = core;
        for (const double error : Json::parse(answers[core]).get<Values>()) {
            all[run / points.size()][run % points.size()] = error;
            run += cores;
        }
    }
    return all;
}

/// A value that the user has set with a flag is known, and is not fitted.
void CalibrationModel::add_knob(const Series& series, const std::string& key, Knob::Unit unit,
                                std::optional<double> start) {
    const bool is_held =
        std::ranges::any_of(m_arguments.settings, [&](const bench::Setting& setting) {
            return equal_ignoring_case(setting.key, key) && setting.place.starts_with("--");
        });
    if (is_held || std::ranges::count(m_knobs, key, &Knob::key) > 0) {
        return;
    }
    bench::Config config = bench::make_config(settings_for(series));
    ParameterTable table;
    config.declare(table);
    const std::string text = to_string(table.at(key).get());
    if (!start && unit == Knob::Unit::nanoseconds) {
        start = parse_time(text).in_ns();
    } else if (!start && unit == Knob::Unit::gigabits_per_second) {
        start = static_cast<double>(parse_rate(text).bits_per_second()) / 1e9;
    } else if (!start) {
        start = parse_real(text);
    }
    if (*start > 0) {
        m_knobs.push_back({key, unit, *start, text});
    }
}

void CalibrationModel::add_knobs(const Point& point, double error) {
    using enum Knob::Unit;
    const Series& series = *point.series;
    if (!series.is_collective()) {
        add_knob(series, "host.post_send", nanoseconds);
        add_knob(series, "pcie.latency", nanoseconds);
        add_knob(series, "host.memory_latency", nanoseconds);
        // A host's memory path is taken to be unlimited, until large messages show its rate.
        const auto bytes = static_cast<double>(point.sample->bytes);
        if (series.subject.ends_with("_bw") && bytes >= 64 << 10 && error < -0.02) {
            add_knob(series, "host.dma_rate", gigabits_per_second,
                     bytes / point.sample->time_us / 125);
        }
        return;
    }
    const bench::Config config = bench::make_config(settings_for(series));
    const traces::ServerOptions& server = config.server;
    add_knob(series, "nccl.launch", nanoseconds);
    // The presets have none, and a fit cannot scale up from nothing.
    const bool has_channel_launch = config.player.nccl.channel_launch > Time{};
    add_knob(series, "nccl.channel_launch", nanoseconds,
             has_channel_launch ? std::nullopt : std::optional(kFirstChannelLaunchNs));
    add_knob(series, "nccl.channel_rate", gigabits_per_second);
    add_knob(series, "nccl.fence", nanoseconds);
    if (server.gpus > 1) {
        add_knob(series, "scale_up.latency", nanoseconds);
        add_knob(series, "scale_up.efficiency", share);
    }
    if (server.gpus > 1 && server.reduces) {
        add_knob(series, "scale_up.reduction_efficiency", share);
    }
    if (series.ranks > server.gpus) {
        add_knob(series, "nccl.proxy_start", nanoseconds);
        add_knob(series, "nccl.proxy_post", nanoseconds);
        add_knob(series, "nccl.flag_latency", nanoseconds);
    }
}

Values CalibrationModel::first_errors() {
    std::vector<std::size_t> all(m_points.size());
    std::iota(all.begin(), all.end(), 0);
    Values first = errors({{}}, all).front();
    // The largest sizes first, for they show a rate best.
    for (std::size_t point = m_points.size(); point-- > 0;) {
        add_knobs(m_points[point], first[point]);
    }
    std::ranges::sort(m_knobs, {}, &Knob::key);
    return first;
}

FitProblem CalibrationModel::problem() const {
    FitProblem problem{[this](const auto& parameters, const auto& points) {
        return errors(parameters, points);
    }};
    for (const Knob& knob : m_knobs) {
        problem.least.push_back(-std::log(kMostChange));
        problem.most.push_back(
            std::log(knob.unit == Knob::Unit::share ? 1 / knob.start : kMostChange));
    }
    // Beyond a series' first slow point, time follows bandwidth as it does there.
    for (std::size_t point = 0; point < m_points.size(); ++point) {
        const bool follows = point > 0 && m_points[point - 1].series == m_points[point].series &&
                             is_slow(m_points[point - 1]) && is_slow(m_points[point]);
        problem.stand_ins.push_back(follows ? problem.stand_ins.back() : point);
    }
    return problem;
}

}  // namespace hcasim::cli
