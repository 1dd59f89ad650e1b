#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

struct gzFile_s;

namespace hcasim {

/// A file's bytes, inflated if it is gzipped. Everything here throws InputError.
class InputFile {
public:
    static constexpr std::uint64_t kLongestBytes = 64ULL << 30;
    /// Traces and captures shrink by less than 100. A file that is one line repeated, by 300 or
    /// more.
    static constexpr std::uint64_t kMostExpansion = 200;
    /// The expansion is judged over each stretch of this length, so no small file is refused.
    static constexpr std::uint64_t kStretchBytes = 16 << 20;

    explicit InputFile(const std::string& path);

    /// Gives how many it has read, which is 0 only at the end.
    std::size_t read(std::span<char> bytes);
    /// Safe to print.
    const std::string& name() const { return m_name; }

private:
    void check_limits();

    std::string m_name;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> m_file;
    std::uint64_t m_bytes = 0;
    /// Where the present stretch began, after inflation and before.
    std::uint64_t m_stretch_start = 0;
    std::int64_t m_stretch_offset = 0;
};

}  // namespace hcasim
