#include "testbenches/cli/output/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/io/input_file.h"

namespace hcasim::cli {
namespace {

namespace fs = std::filesystem;

bool is_stream(const std::string& path) {
    std::error_code ignored;
    return fs::is_other(path, ignored) || path == "/dev/stdout" || path.starts_with("/dev/fd/");
}

[[noreturn]] void refuse_output(std::string_view name, std::string_view cause) {
    throw InputError(fmt::format("{}: cannot be written: {}", name, cause));
}

}  // namespace

void OutputFile::check(const std::string& path, std::span<const std::string> inputs) {
    std::error_code ignored;
    if (path.empty()) {
        refuse_output("''", "the name is empty");
    }
    for (const std::string& input : inputs) {
        if (fs::equivalent(path, file_on_disk(input), ignored)) {
            refuse_output(printable(path), "it is an input of this command");
        }
    }
    if (path == "-") {
        return;
    }
    if (fs::is_directory(path, ignored) || path.ends_with('/')) {
        refuse_output(printable(path), "it is a folder");
    }
    if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) {
        refuse_output(printable(path), std::strerror(errno));
    }
    if (!is_stream(path)) {
        const OutputFile trial(path);
    }
}

OutputFile::OutputFile(const std::string& path)
    : m_name(path == "-" ? "standard output" : printable(path)) {
    // So that a limit on the size of files is an error like a full disk. Unlike SIG_IGN, a handler
    // is not passed on to the programs that we start.
    std::signal(SIGXFSZ, [](int /*signal*/) {});
    if (path == "-") {
        m_file = stdout;
    } else if (is_stream(path)) {
        m_file = std::fopen(path.c_str(), "ab");
    } else {
        // Through any link, so that the link survives.
        std::error_code error;
        m_target = fs::weakly_canonical(path, error);
        m_target = error ? fs::path(path) : m_target;
        m_temporary = m_target.parent_path() /
                      fmt::format(".hcasim-{}-{}.part", getpid(), fs::hash_value(m_target));
        m_file = open_beside_target();
    }
    if (m_file == nullptr) {
        fail();
    }
}

/// A file without a name is gone with the process, however that ends. Not every file system has
/// them.
std::FILE* OutputFile::open_beside_target() {
    constexpr mode_t kForAll = 0666;
    const fs::path folder = m_target.parent_path() / ".";
    int file = access("/proc/self/fd", X_OK) == 0
                   ? open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, kForAll)
                   : -1;
    m_is_nameless = file >= 0;
    if (!m_is_nameless) {
        file = open(m_temporary.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, kForAll);
    }
    if (file < 0) {
        return nullptr;
    }
    if (struct stat old{}; stat(m_target.c_str(), &old) == 0) {
        fchmod(file, old.st_mode & ACCESSPERMS);
    }
    return fdopen(file, "wb");
}

OutputFile::~OutputFile() {
    if (m_file != nullptr && m_file != stdout) {
        std::fclose(m_file);
    }
    if (!m_temporary.empty()) {
        std::remove(m_temporary.c_str());
    }
}

void OutputFile::fail() const {
    refuse_output(m_name, std::strerror(errno));
}

void OutputFile::write(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), m_file) != bytes.size()) {
        fail();
    }
}

void OutputFile::commit() {
    const std::string descriptor = fmt::format("/proc/self/fd/{}", fileno(m_file));
    if (m_is_nameless &&
        (std::fflush(m_file) != 0 || linkat(AT_FDCWD, descriptor.c_str(), AT_FDCWD,
                                            m_temporary.c_str(), AT_SYMLINK_FOLLOW) != 0)) {
        fail();
    }
    std::FILE* file = std::exchange(m_file, nullptr);
    if ((file == stdout ? std::fflush(file) : std::fclose(file)) != 0) {
        fail();
    }
    if (!m_temporary.empty() && std::rename(m_temporary.c_str(), m_target.c_str()) != 0) {
        fail();
    }
    m_temporary.clear();
}

void write_whole(const std::string& path, std::string_view text) {
    OutputFile file(path);
    file.write(text);
    file.commit();
}

}  // namespace hcasim::cli
