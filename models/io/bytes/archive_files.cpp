#include "models/io/bytes/archive_files.h"

#include <archive_entry.h>
#include <fmt/format.h>

#include <algorithm>
#include <clocale>
#include <filesystem>

#include "models/base/error.h"
#include "models/base/text.h"

namespace hcasim::input {
namespace {

/// libarchive gives names in the thread's encoding, and no name at all if that cannot hold it.
class Utf8Names : Pinned {
public:
    Utf8Names() : m_before(uselocale(utf8())) {}
    ~Utf8Names() { uselocale(m_before); }

private:
    static locale_t utf8() {
        static locale_t locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
        return locale;
    }

    locale_t m_before;
};

class StreamBytes final : public ByteSource {
public:
    explicit StreamBytes(Stream& stream) : m_stream(stream) {}

    std::size_t read(std::span<char> bytes) override {
        const std::size_t count = m_stream.read_at(m_position, bytes);
        m_position += count;
        return count;
    }

    /// A compressed file's checksum comes last, and is checked only when it is reached.
    void read_to_end() {
        std::vector<char> block(kBlockBytes);
        while (read(block) > 0) {
        }
    }

private:
    Stream& m_stream;
    std::uint64_t m_position = 0;
};

/// macOS adds a `._` file for each, and in a zip puts those under __MACOSX.
bool is_hidden_member(const std::string& name) {
    return std::ranges::any_of(split(name, '/'), [](std::string_view part) {
        return part.starts_with('.') || part == "__MACOSX";
    });
}

}  // namespace

std::string plain_member_name(const std::string& name) {
    const std::string plain = std::filesystem::path("/" + name + "/").lexically_normal();
    const std::size_t first = plain.find_first_not_of('/');
    return first == std::string::npos ? "" : plain.substr(first, plain.size() - first - 1);
}

ArchiveFiles::ArchiveFiles(Stream& stream, Container container, std::size_t enough)
    : m_name(stream.name()) {
    const Utf8Names names;
    StreamBytes bytes(stream);
    if (container == Container::zip) {
        SpooledBytes zip(m_spool, m_spool->append(bytes, m_name));
        take_entries(*Unpacker::of_zip(m_name, zip), enough);
    } else {
        take_entries(*Unpacker::of_tar(m_name, bytes), enough);
    }
    if (m_is_whole) {
        bytes.read_to_end();
        follow_links();
    }
}

void ArchiveFiles::take_entries(Unpacker& unpacker, std::size_t enough) {
    while (m_files.size() <= enough) {
        archive_entry* entry = unpacker.next_entry();
        if (entry == nullptr) {
            m_is_whole = true;
            return;
        }
        take_entry(unpacker, entry);
        if (m_files.size() + m_links.size() > kMostFiles) {
            throw InputError(fmt::format("{}: it has more than {} files", m_name, kMostFiles));
        }
    }
}

void ArchiveFiles::take_entry(Unpacker& unpacker, archive_entry* entry) {
    const char* stated_name = archive_entry_pathname(entry);
    if (stated_name == nullptr) {
        unpacker.fail_as_damaged("a file's name cannot be read");
    }
    const std::string name = plain_member_name(stated_name);
    if (is_hidden_member(name)) {
        return;
    }
    if (const char* same = archive_entry_hardlink(entry)) {
        m_links[name] = plain_member_name(same);
    } else if (const char* target = archive_entry_symlink(entry)) {
        m_links[name] = plain_member_name(std::filesystem::path(name).parent_path() / target);
    } else if (archive_entry_filetype(entry) == AE_IFREG) {
        m_files[name.empty() ? "-" : name] = m_spool->append(unpacker, m_name);
    }
}

/// A link that leads to no file of the archive is no file, as in a folder.
void ArchiveFiles::follow_links() {
    constexpr int kLongestChain = 8;
    for (int step = 0; step < kLongestChain; ++step) {
        for (const auto& [name, target] : m_links) {
            if (const auto file = m_files.find(target); file != m_files.end()) {
                m_files.emplace(name, file->second);
            }
        }
    }
    m_links.clear();
}

std::unique_ptr<ByteSource> ArchiveFiles::bytes_of(const std::string& name) const {
    return std::make_unique<SpooledBytes>(m_spool, m_files.at(name));
}

std::vector<std::string> ArchiveFiles::files_below(const std::string& folder) const {
    const std::string prefix = folder.empty() ? "" : folder + "/";
    std::vector<std::string> names;
    for (auto file = m_files.lower_bound(prefix);
         file != m_files.end() && file->first.starts_with(prefix); ++file) {
        names.push_back(file->first);
    }
    return names;
}

}  // namespace hcasim::input
