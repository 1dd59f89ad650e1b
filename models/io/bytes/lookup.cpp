#include "models/io/bytes/lookup.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <mutex>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::input {
namespace {

/// A file that has not been opened yet.
struct Place {
    std::string path;
    /// Of the file on disk that it is, or is in. It changes when that file does.
    std::string version;
    bool is_pipe = false;
    std::function<std::shared_ptr<Stream>()> open;
};

struct Remembered {
    std::string version;
    Found found;
};

Place place_on_disk(const std::string& path) {
    struct stat status {};
    stat(path.c_str(), &status);
    const bool is_pipe = !S_ISREG(status.st_mode);
    std::string version = fmt::format("{} {}", status.st_dev, status.st_ino);
    if (!is_pipe) {
        version +=
            fmt::format(" {} {} {}", status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
    }
    return {path, version, is_pipe, [path] {
                return open_on_disk(path);
            }};
}

Place place_within(const Found& holder, const std::string& version, const std::string& name) {
    const std::string path = holder.archive_path + "/" + name;
    return {path, version, false, [archive = holder.archive, path, name] {
                return std::make_shared<Stream>(printable(path), archive->bytes_of(name));
            }};
}

Found open_place(const Place& place, std::size_t enough) {
    static std::map<std::string, Remembered> memory;
    if (const auto known = memory.find(place.path); known != memory.end()) {
        if (known->second.version == place.version) {
            return known->second.found;
        }
        memory.erase(known);
    }
    Found found{place.open()};
    if (const Container kind = container_of(found.stream->beginning()); kind != Container::none) {
        const std::size_t wanted = place.is_pipe ? ArchiveFiles::kMostFiles : enough;
        found = {nullptr, std::make_shared<ArchiveFiles>(*found.stream, kind, wanted), place.path};
    }
    if (place.is_pipe || (found.archive && found.archive->is_whole())) {
        memory[place.path] = {place.version, found};
    }
    return found;
}

/// The start of the name that is one of the archive's files. Empty if there is none.
std::string file_that_starts(const ArchiveFiles& archive, std::string name) {
    while (!name.empty() && !archive.has_file(name)) {
        name = std::filesystem::path(name).parent_path();
    }
    return name;
}

}  // namespace

std::vector<std::string> Found::files() const {
    std::vector<std::string> names = archive->files_below(folder);
    // A folder that is named gives its own files, as one on disk does, if it has any.
    const auto is_deeper = [this](const std::string& name) {
        return name.find('/', folder.size() + 1) != std::string::npos;
    };
    if (!folder.empty() && !std::ranges::all_of(names, is_deeper)) {
        std::erase_if(names, is_deeper);
    }
    for (std::string& name : names) {
        name.insert(0, archive_path + "/");
    }
    return names;
}

std::string part_on_disk(const std::string& path) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    fs::path part = path;
    while (part.has_relative_path() && !fs::exists(part, ignored)) {
        part = part.parent_path();
    }
    return part.empty() || fs::is_directory(part, ignored) ? path : part.string();
}

Found look_up(const std::string& path, std::size_t enough) {
    // An archive can be made to hold itself.
    constexpr int kDeepestNesting = 4;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);

    Place place = place_on_disk(part_on_disk(path));
    std::string rest = plain_member_name(path.substr(place.path.size()));
    for (int depth = 0; !rest.empty(); ++depth) {
        if (depth == kDeepestNesting) {
            throw InputError(fmt::format("{}: archives are nested more than {} deep",
                                         printable(path), kDeepestNesting));
        }
        Found holder = open_place(place, ArchiveFiles::kMostFiles);
        if (!holder.archive) {
            throw InputError(fmt::format("{}: cannot be opened: {} is no folder or archive",
                                         printable(path), printable(place.path)));
        }
        const std::string name = file_that_starts(*holder.archive, rest);
        if (name.empty() && holder.archive->files_below(rest).empty()) {
            throw InputError(
                fmt::format("{}: cannot be opened: the archive has no such file", printable(path)));
        }
        if (name.empty()) {
            holder.folder = rest;
            return holder;
        }
        place = place_within(holder, place.version, name);
        rest = plain_member_name(rest.substr(name.size()));
    }
    return open_place(place, enough);
}

}  // namespace hcasim::input
