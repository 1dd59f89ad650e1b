#include "testbenches/cli/sweep/search.h"

#include <list>
#include <numeric>

#include "models/base/text.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/output_file.h"
#include "testbenches/cli/output/terminal.h"
#include "testbenches/cli/sweep/comparison.h"
#include "testbenches/cli/sweep/ladder.h"
#include "testbenches/cli/sweep/metrics.h"
#include "testbenches/cli/sweep/runner.h"

namespace hcasim::cli {
namespace {

struct Goal {
    /// Throws InputError.
    static Goal parse(std::string_view text) {
        const std::size_t sign = text.find_first_of("<>=");
        const std::size_t equals = text.find('=');
        if (equals == std::string_view::npos || equals > sign + 1) {
            throw InputError(quote(text) + " is not FIGURE=NUMBER, such as gbps=390");
        }
        std::vector<std::string> keys(all_metrics().size());
        std::ranges::transform(all_metrics(), keys.begin(), &Metric::key);
        const Goal goal{all_metrics()[choose(text.substr(0, sign), keys)],
                        parse_real(text.substr(equals + 1))};
        if (sign != equals && text[sign] != goal.sign()) {
            throw InputError(fmt::format("a goal for {} is {}=", goal.metric.key, goal.sign()));
        }
        return goal;
    }

    char sign() const { return metric.better == Better::higher ? '>' : '<'; }
    std::string text() const { return fmt::format("{} {}= {:g}", metric.key, sign(), level); }

    bool is_met_by(const Json& run) const {
        if (run["status"] != "ok") {
            return false;
        }
        const std::optional<double> value = value_of(run, metric);
        if (!value) {
            throw InputError(fmt::format("--reach: this command gives no {}", metric.key));
        }
        return metric.better == Better::higher ? *value >= level : *value <= level;
    }

    Metric metric;
    double level;
};

/// The search at one point of the grid, with all its seeds.
struct Bisection {
    bool is_over() const { return !runs.empty() && (!reaches || *reaches == lowest); }

    Json values;
    std::vector<GridPoint> points;
    /// The lowest rung that may still reach the goal, the lowest that did, and the one being tried.
    std::uint64_t lowest = 0;
    std::optional<std::uint64_t> reaches;
    std::uint64_t trying = 0;
    std::map<std::uint64_t, std::vector<Json>> runs;
};

class Search {
public:
    Search(const Arguments& arguments, std::string_view key, Ladder ladder, Goal goal)
        : m_arguments(arguments), m_ladder(std::move(ladder)), m_goal(goal) {
        Arguments generous = arguments;
        // The semicolon keeps a value with commas whole.
        generous.axes.push_back(fmt::format("{}={};", key, m_ladder.at(m_ladder.size() - 1)));
        const Grid grid = make_grid(generous);
        check_outputs(arguments, grid.inputs);
        m_inputs = grid.inputs;
        m_key = std::prev(grid.points.front().values.end()).key();
        for (const GridPoint& point : grid.points) {
            const Json values = group_of(point.values);
            const auto [place, is_new] = m_places.try_emplace(values, m_bisections.size());
            if (is_new) {
                m_bisections.push_back({.values = values, .trying = m_ladder.size() - 1});
            }
            m_bisections[place->second].points.push_back(point);
        }
    }

    /// Gives false if it was interrupted.
    bool run() {
        while (!std::ranges::all_of(m_bisections, &Bisection::is_over)) {
            // The folders stay until the end, so that an interrupted search goes on.
            SweepRunner& runner = m_rounds.emplace_back(m_arguments, next_grid());
            if (!runner.run()) {
                return false;
            }
            const std::vector<Json> runs = runner.results();
            if (m_rounds.size() == 1) {
                runner.throw_if_all_refused(runs);
            }
            judge(runs);
        }
        return true;
    }

    void forget() const { std::ranges::for_each(m_rounds, &SweepRunner::forget); }

    int report() const {
        std::vector<Json> all;
        Json findings = Json::array();
        bool is_reached = true;
        for (const Bisection& bisection : m_bisections) {
            for (const auto& [rung, runs] : bisection.runs) {
                all.insert(all.end(), runs.begin(), runs.end());
            }
            findings.push_back(finding_of(bisection));
            is_reached = is_reached && bisection.reaches.has_value();
        }
        write_comparison(m_arguments, all, findings);
        return is_reached ? kSuccess : kRunFailed;
    }

private:
    /// A point's values of the other settings that the sweep varies.
    Json group_of(const Json& values) const {
        Json group = Json::object();
        for (const auto& setting : values.items()) {
            // What follows the searched key is the fabric of a list.
            if (setting.key() == m_key) {
                break;
            }
            if (!is_seed(setting.key())) {
                group[setting.key()] = setting.value();
            }
        }
        return group;
    }

    Grid next_grid() const {
        Grid grid{{}, m_inputs};
        for (const Bisection& bisection : m_bisections) {
            for (std::size_t seed = 0; !bisection.is_over() && seed < bisection.points.size();
                 ++seed) {
                GridPoint& point = grid.points.emplace_back(bisection.points[seed]);
                const std::string value = m_ladder.at(bisection.trying);
                std::string& word = point.words.back();
                word.resize(word.size() - as_text(point.values[m_key]).size());
                word += value;
                point.values[m_key] = value;
            }
        }
        return grid;
    }

    void judge(const std::vector<Json>& runs) {
        std::map<std::size_t, std::vector<Json>> by_place;
        for (const Json& run : runs) {
            by_place[m_places.at(group_of(run["point"]))].push_back(run);
        }
        for (const auto& [place, own] : by_place) {
            Bisection& bisection = m_bisections[place];
            bisection.runs[bisection.trying] = own;
            if (std::ranges::all_of(own,
                                    [this](const Json& run) { return m_goal.is_met_by(run); })) {
                bisection.reaches = bisection.trying;
            } else {
                bisection.lowest = bisection.trying + 1;
            }
            bisection.trying = std::midpoint(bisection.lowest, bisection.reaches.value_or(0));
        }
    }

    Json finding_of(const Bisection& bisection) const {
        const std::string value = m_ladder.at(bisection.reaches.value_or(m_ladder.size() - 1));
        std::string text = bisection.values.empty() ? "" : label_of_point(bisection.values) + ": ";
        if (!bisection.reaches) {
            text += fmt::format("Not even {} = {} reaches {}.", m_key, value, m_goal.text());
        } else if (*bisection.reaches == 0) {
            text += fmt::format("Even {} = {} reaches {}.", m_key, value, m_goal.text());
        } else {
            const std::uint64_t below = *bisection.reaches - 1;
            const bool is_refused = bisection.runs.at(below).front().value("refused", false);
            text += fmt::format("{} = {} reaches {}, and {} {}.", m_key, value, m_goal.text(),
                                m_ladder.at(below), is_refused ? "is refused" : "does not");
        }
        return {{"point", bisection.values},
                {"setting", m_key},
                {"value", bisection.reaches ? Json(value) : Json()},
                {"text", text}};
    }

    const Arguments& m_arguments;
    Ladder m_ladder;
    Goal m_goal;
    std::string m_key;
    std::vector<std::string> m_inputs;
    std::vector<Bisection> m_bisections;
    std::map<Json, std::size_t> m_places;
    std::list<SweepRunner> m_rounds;
};

template <class Parse>
auto parse_option(const char* option, Parse parse) {
    try {
        return parse();
    } catch (const InputError& error) {
        throw error.at(option);
    }
}

}  // namespace

int search(const Arguments& arguments) {
    const std::string searched = arguments.searched.value_or("");
    const std::size_t equals = searched.find('=');
    if (equals == std::string::npos || !arguments.goal) {
        throw InputError("a search needs both --search KEY=A..B and --reach FIGURE=NUMBER");
    }
    Search own(arguments, searched.substr(0, equals),
               parse_option("--search", [&] { return Ladder(searched.substr(equals + 1)); }),
               parse_option("--reach", [&] { return Goal::parse(*arguments.goal); }));
    catch_interrupts();
    try {
        if (!own.run()) {
            return kInterrupted;
        }
    } catch (const InputError&) {
        own.forget();
        throw;
    }
    const int status = own.report();
    own.forget();
    return status;
}

}  // namespace hcasim::cli
