#include "testbenches/cli/sweep/runner.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <deque>
#include <fstream>
#include <thread>

#include "models/base/random.h"
#include "models/base/text.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/output_file.h"
#include "testbenches/cli/output/terminal.h"
#include "testbenches/config/idle_settings.h"

namespace hcasim::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kOwnProgram = "/proc/self/exe";

std::uint64_t digest_of(std::uint64_t digest, std::string_view text) {
    for (const char letter : text) {
        digest = mix(digest + 1, static_cast<unsigned char>(letter));
    }
    return mix(digest, text.size());
}

/// Changes with the program or any input, so that no stale result is used.
std::uint64_t digest_of_files(std::vector<std::string> paths) {
    paths.emplace_back(kOwnProgram);
    std::uint64_t digest = 0;
    for (const std::string& path : paths) {
        std::error_code ignored;
        digest = digest_of(
            digest, fmt::format("{} {}", fs::file_size(path, ignored),
                                fs::last_write_time(path, ignored).time_since_epoch().count()));
    }
    return digest;
}

}  // namespace

SweepRunner::SweepRunner(const Arguments& arguments, Grid own_grid)
    : m_grid(std::move(own_grid)),
      m_files(digest_of_files(m_grid.inputs)),
      m_at_once(arguments.at_once.value_or(std::max(std::thread::hardware_concurrency(), 1U))) {
    std::uint64_t digest = 0;
    for (const GridPoint& point : m_grid.points) {
        digest = digest_of(digest, Json(point.words).dump());
    }
    m_folder = fmt::format(".hcasim-sweep-{:016x}", digest);
    for (const auto& output : {arguments.report_path, arguments.csv_path, arguments.json_path}) {
        std::error_code ignored;
        if (output && output != "-" && !fs::is_other(*output, ignored)) {
            m_folder = fs::path(*output).parent_path() / m_folder.filename();
        }
    }
    std::error_code error;
    if (fs::create_directory(m_folder, error); error) {
        std::string pattern = fs::temp_directory_path() / "hcasim-sweep-XXXXXX";
        if (mkdtemp(pattern.data()) == nullptr) {
            throw InputError(quote(m_folder.string()) + " cannot be made: " + error.message());
        }
        fmt::print(stderr, "hcasim: this folder is read-only, so the sweep cannot resume\n");
        m_folder = pattern;
    }
}

bool SweepRunner::run() {
    std::deque<std::size_t> waiting;
    for (std::size_t point = 0; point < m_grid.points.size(); ++point) {
        waiting.insert(waiting.end(), fs::exists(path_of(point, "done")) ? 0 : 1, point);
    }
    if (waiting.size() < m_grid.points.size()) {
        fmt::print(stderr, "hcasim: resuming, with {} of {} points done\n",
                   m_grid.points.size() - waiting.size(), m_grid.points.size());
    }
    ProgressBar bar("sweep");
    while (!waiting.empty() || !m_running.empty()) {
        if (interrupted()) {
            stop_all();
            fmt::print(stderr, "hcasim: interrupted; the same command goes on from here\n");
            return false;
        }
        for (; !waiting.empty() && m_running.size() < m_at_once; waiting.pop_front()) {
            m_running[start(waiting.front())] = waiting.front();
        }
        int status = 0;
        if (const auto ended = m_running.extract(waitpid(-1, &status, WNOHANG)); !ended.empty()) {
            keep(ended.mapped(), status);
            const std::size_t all = m_grid.points.size();
            const std::size_t done = all - waiting.size() - m_running.size();
            bar.draw(static_cast<double>(done) / static_cast<double>(all),
                     fmt::format("{} of {} points", done, all));
        } else {
            usleep(2000);
        }
    }
    return true;
}

std::vector<Json> SweepRunner::results() const {
    std::vector<Json> runs;
    bool has_lists = false;
    for (std::size_t point = 0; point < m_grid.points.size(); ++point) {
        const Json saved = Json::parse(std::ifstream(path_of(point, "done")));
        has_lists = has_lists || saved.contains("runs");
        for (const Json& run : saved.value("runs", Json::array({saved}))) {
            runs.emplace_back(run)["point"] = m_grid.points[point].values;
        }
    }
    for (Json& run : runs) {
        if (has_lists) {
            run["point"]["net"] = run.value("net", "");
        }
    }
    return runs;
}

void SweepRunner::forget() const {
    fs::remove_all(m_folder);
}

std::string SweepRunner::path_of(std::size_t point, std::string_view kind) const {
    return m_folder / fmt::format("{}-{:016x}.{}", point, m_files, kind);
}

pid_t SweepRunner::start(std::size_t point) const {
    std::vector<std::string> words = m_grid.points[point].words;
    words.insert(words.begin(), "hcasim");
    words.emplace_back("--json=-");
    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    const std::array paths{path_of(point, "out"), path_of(point, "err")};
    std::string axes;
    for (const auto& axis : m_grid.points[point].values.items()) {
        axes += axis.key() + ",";
    }
    const pid_t child = fork();
    if (child < 0) {
        throw SimulationError("a run cannot be started");
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        // A Ctrl-C must not make a point look failed.
        setpgid(0, 0);
        dup2(open(paths[0].c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600), STDOUT_FILENO);
        dup2(open(paths[1].c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
        setenv(bench::kSweepAxesVariable, axes.c_str(), 1);
        execv(kOwnProgram, pointers.data());
        _exit(kRunFailed);
    }
    return child;
}

void SweepRunner::keep(std::size_t point, int status) const {
    Json result = Json::parse(std::ifstream(path_of(point, "out")), nullptr, false);
    if (!result.is_object()) {
        std::string cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it gave no result";
        std::ifstream errors(path_of(point, "err"));
        for (std::string line; !WIFSIGNALED(status) && std::getline(errors, line);) {
            cause = line.substr(line.starts_with("hcasim: ") ? 8 : 0);
        }
        result = {{"format_version", bench::kResultFormatVersion},
                  {"status", "failed"},
                  {"problems", {printable(cause)}},
                  {"refused", WIFEXITED(status) && WEXITSTATUS(status) == kBadInput}};
    }
    write_whole(path_of(point, "done"), result.dump());
}

void SweepRunner::stop_all() const {
    for (const auto& [child, point] : m_running) {
        kill(child, SIGKILL);
        waitpid(child, nullptr, 0);
    }
}

void SweepRunner::throw_if_all_refused(const std::vector<Json>& runs) const {
    if (std::ranges::all_of(runs, [](const Json& run) { return run.value("refused", false); })) {
        forget();
        throw InputError(as_text(runs.front()["problems"][0]));
    }
}

}  // namespace hcasim::cli
