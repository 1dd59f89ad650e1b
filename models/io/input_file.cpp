#include "models/io/input_file.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "models/base/error.h"
#include "models/base/text.h"
#include "models/io/bytes/lookup.h"

namespace hcasim {
namespace {

bool is_folder_on_disk(const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
}

/// What cannot be opened is none, and whoever opens it will say why.
bool is_archived_folder(const std::string& path) {
    return access(file_on_disk(path).c_str(), R_OK) == 0 && input::look_up(path, 0).archive;
}

std::vector<std::string> files_in_folder_on_disk(const std::string& path) {
    std::error_code error;
    std::vector<std::string> files;
    for (const auto& entry : std::filesystem::directory_iterator(path, error)) {
        if (entry.is_regular_file(error) && !entry.path().filename().string().starts_with('.')) {
            files.push_back(entry.path());
        }
    }
    return files;
}

}  // namespace

InputFile::InputFile(const std::string& path) : m_name(printable(path)) {
    input::Found found = input::look_up(path, 1);
    while (found.archive) {
        const std::vector<std::string> files = found.files();
        if (files.size() != 1) {
            m_refusal = files.empty()
                            ? "the archive has no files"
                            : "the archive has several files, and one is wanted. Name it, "
                              "as in " +
                                  printable(files.front());
            return;
        }
        found = input::look_up(files.front(), 1);
    }
    m_stream = found.stream;
    m_name = m_stream->name();
}

std::string_view InputFile::beginning() const {
    return m_stream ? m_stream->beginning() : "";
}

std::size_t InputFile::read(std::span<char> bytes) {
    if (!m_stream) {
        throw InputError(fmt::format("{}: {}", m_name, m_refusal));
    }
    const std::size_t count = m_stream->read_at(m_position, bytes);
    m_position += count;
    return count;
}

bool is_folder(const std::string& path) {
    return is_folder_on_disk(path) || is_archived_folder(path);
}

std::vector<std::string> files_at(const std::string& path) {
    std::vector<std::string> files;
    if (is_folder_on_disk(path)) {
        files = files_in_folder_on_disk(path);
    } else {
        if (access(file_on_disk(path).c_str(), R_OK) != 0) {
            return {path};
        }
        const auto found = input::look_up(path, input::ArchiveFiles::kMostFiles);
        if (!found.archive) {
            return {path};
        }
        files = found.files();
    }
    if (std::ranges::all_of(files, is_archived_folder)) {
        for (const std::string& archive : std::exchange(files, {})) {
            std::ranges::move(files_at(archive), std::back_inserter(files));
        }
    }
    std::ranges::sort(files);
    return files;
}

std::string file_on_disk(const std::string& path) {
    return input::part_on_disk(path);
}

}  // namespace hcasim
