// Runs an MPI program with the recorder preloaded, and joins what its ranks leave behind.

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <utility>

#include "models/base/text.h"
#include "testbenches/cli/commands.h"
#include "testbenches/cli/output/output_file.h"
#include "testbenches/cli/output/terminal.h"
#include "traces/graph/graph.h"
#include "traces/recorder/protocol.h"

namespace hcasim::cli {
namespace {

namespace recorder = traces::recorder;

/// Beside the output, where other machines' ranks are likeliest to see it too.
class PartsFolder : Pinned {
public:
    explicit PartsFolder(const std::string& output) {
        std::filesystem::path parent = std::filesystem::absolute(output).parent_path();
        // LD_PRELOAD cannot hold these.
        if (parent.string().find_first_of(" :") != std::string::npos || parent == "/dev") {
            parent = std::filesystem::temp_directory_path();
        }
        m_path = parent / ".hcasim-record-XXXXXX";
        if (mkdtemp(m_path.data()) == nullptr) {
            throw InputError(fmt::format("{}: cannot be written: {}", printable(parent.string()),
                                         std::strerror(errno)));
        }
    }

    ~PartsFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(m_path, ignored);
    }

    const std::string& path() const { return m_path; }

private:
    std::string m_path;
};

/// Gives its status, as a shell would.
int run_recorded(std::vector<std::string> words, const std::string& folder) {
    const std::string library = folder + "/.libhcasim-recorder.so";
    write_whole(library, recorder::library_image());
    const char* others = std::getenv("LD_PRELOAD");
    setenv("LD_PRELOAD", (others == nullptr ? library : library + " " + others).c_str(), 1);
    setenv(recorder::kFolderVariable, folder.c_str(), 1);

    std::vector<char*> pointers(words.size() + 1);
    std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
    pid_t child = 0;
    if (const int error =
            posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ)) {
        throw InputError(
            fmt::format("{} cannot be run: {}", quote(words[0]), std::strerror(error)));
    }
    int status = 0;
    for (bool has_asked = false; waitpid(child, &status, WNOHANG) == 0; usleep(10'000)) {
        if (interrupted() && !std::exchange(has_asked, true)) {
            kill(child, SIGTERM);
        }
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::uint64_t join_parts(const std::string& folder, const std::string& path) {
    const std::vector<std::string> parts = files_at(folder);
    if (parts.empty()) {
        throw SimulationError(
            "no rank reached MPI_Finalize, so nothing is written. The program must "
            "call the C interface of the shared MPI library that hcasim was built with");
    }
    const std::string ending = parts[0].substr(parts[0].rfind(recorder::kBetweenRankAndRanks));
    const std::uint64_t ranks = parse_count(ending.substr(recorder::kBetweenRankAndRanks.size()));
    if (parts.size() != ranks) {
        throw SimulationError(
            fmt::format("{} ranks left a record, where the job had {}, so nothing is "
                        "written. On several machines, each needs LD_PRELOAD and {}",
                        parts.size(), ranks, recorder::kFolderVariable));
    }
    OutputFile output(path);
    output.write(fmt::format("hcasim-graph {}\nranks {}\n", traces::kGraphVersion, ranks));
    for (std::uint64_t rank = 0; rank < ranks; ++rank) {
        TextFile part(fmt::format("{}/{}{}", folder, rank, ending));
        for (std::string_view block; !(block = part.next_block()).empty();) {
            output.write(block);
        }
    }
    output.commit();
    return ranks;
}

}  // namespace

int record(const Arguments& arguments) {
    if (recorder::library_image().empty()) {
        throw InputError("this hcasim was built without MPI, which record needs");
    }
    if (!arguments.output_path) {
        throw InputError("record needs -o FILE");
    }
    const std::string& path = *arguments.output_path;
    OutputFile::check(path, arguments.words);
    catch_interrupts();
    const PartsFolder folder(path);
    const int status = run_recorded(arguments.words, folder.path());
    if (status != 0 || interrupted()) {
        fmt::print(stderr, "hcasim: {} ended with status {}, so nothing is written\n",
                   quote(arguments.words[0]), status);
        return interrupted() ? kInterrupted : kRunFailed;
    }
    fmt::print(stderr, "hcasim: recorded {} ranks in {}\n", join_parts(folder.path(), path),
               printable(path));
    return kSuccess;
}

}  // namespace hcasim::cli
