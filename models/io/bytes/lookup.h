#pragma once

#include "models/io/bytes/archive_files.h"

namespace hcasim::input {

/// What a path names: a file, which has a stream, or an archive or a folder within one.
struct Found {
    std::shared_ptr<Stream> stream;
    std::shared_ptr<const ArchiveFiles> archive;
    std::string archive_path;
    /// The folder's path within the archive. Empty for the top level.
    std::string folder;

    /// The paths of the folder's files, as look_up() takes them.
    std::vector<std::string> files() const;
};

/// Opens a path, which may lead through archives, as `run.tar.gz/logs/0.log` does. An archive at
/// its end may be left half unpacked once more than `enough` of its files are known. Archives and
/// pipes are remembered, so none is read twice. Throws InputError.
Found look_up(const std::string& path, std::size_t enough);

/// The start of the path that names a file on disk. The whole path if no part of it does.
std::string part_on_disk(const std::string& path);

}  // namespace hcasim::input
