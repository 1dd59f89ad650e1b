#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "models/io/bytes/spool.h"
#include "models/io/bytes/stream.h"

namespace hcasim::input {

/// The files of a tar or zip archive. They are copied to the spool in one pass, after which each
/// can be read at any time. A file's name is only a key here, and never a path that is written to.
class ArchiveFiles {
public:
    static constexpr std::size_t kMostFiles = 1 << 20;

    /// Unpacks the archive, but stops once it has more than `enough` files. Throws InputError.
    ArchiveFiles(Stream& stream, Container container, std::size_t enough);

    bool is_whole() const { return m_is_whole; }
    bool has_file(const std::string& name) const { return m_files.contains(name); }
    std::unique_ptr<ByteSource> bytes_of(const std::string& name) const;
    /// The files at any depth below a folder, in order of their names. "" is the top.
    std::vector<std::string> files_below(const std::string& folder) const;

private:
    void take_entries(Unpacker& unpacker, std::size_t enough);
    void take_entry(Unpacker& unpacker, archive_entry* entry);
    void follow_links();

    std::string m_name;
    std::shared_ptr<Spool> m_spool = Spool::shared();
    std::map<std::string, Spool::Extent> m_files;
    /// The target of each link.
    std::map<std::string, std::string> m_links;
    bool m_is_whole = false;
};

/// A name within an archive, without `.`, `..` or slashes at its ends.
std::string plain_member_name(const std::string& name);

}  // namespace hcasim::input
