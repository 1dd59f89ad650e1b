#pragma once

#include <cstdio>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "models/base/pinned.h"

namespace hcasim::cli {

/// A file that is written whole or not at all: it gets its name from commit().
/// `-` is standard output. Everything here throws InputError.
class OutputFile : Pinned {
public:
    /// Finds out now whether the path can be written, and leaves nothing behind in doing so.
    static void check(const std::string& path, std::span<const std::string> inputs);

    explicit OutputFile(const std::string& path);
    ~OutputFile();

    void write(std::string_view bytes);
    void commit();

private:
    std::FILE* open_beside_target();
    [[noreturn]] void fail() const;

    std::string m_name;
    std::filesystem::path m_target;
    /// The name that commit() renames to the target. Empty for a device or a pipe, which is written
    /// in place.
    std::filesystem::path m_temporary;
    bool m_is_nameless = false;
    std::FILE* m_file = nullptr;
};

void write_whole(const std::string& path, std::string_view text);

}  // namespace hcasim::cli
