#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hcasim {
namespace input {
class Stream;
}

/// A file's bytes, inflated if gzip, zstd, xz or bzip2 compressed them. The path may lead into a
/// tar or zip archive, as `run.zip/0.et` does, and an archive of one file stands for that file. A
/// pipe may be opened again as long as no more than its beginning has been read. Everything here
/// throws InputError.
class InputFile {
public:
    explicit InputFile(const std::string& path);

    /// The first 64 KiB, for telling the format. Looking does not count as reading.
    std::string_view beginning() const;
    /// Returns the number of bytes read, which is 0 only at the end.
    std::size_t read(std::span<char> bytes);
    /// The file's name, made safe to print.
    const std::string& name() const { return m_name; }

private:
    std::string m_name;
    /// Null for an archive that does not hold exactly one file. Its beginning() is then empty, so
    /// it matches no format, and only read() throws.
    std::shared_ptr<input::Stream> m_stream;
    std::string m_refusal;
    std::uint64_t m_position = 0;
};

/// Whether the path names a folder, an archive, or a folder within an archive.
bool is_folder(const std::string& path);
/// A folder's files that are not hidden, in order of their names. An archive gives those of all its
/// folders, and a folder of nothing but archives gives theirs. Any other path gives itself.
std::vector<std::string> files_at(const std::string& path);
/// The archive on disk that the path leads into, or else the path itself.
std::string file_on_disk(const std::string& path);

}  // namespace hcasim
