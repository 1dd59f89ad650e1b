#include "host_if/exec/proc_files.h"

#include <dirent.h>
#include <fcntl.h>

#include <array>
#include <charconv>

#include "models/base/text.h"

namespace hcasim::host::programs {

std::string contents_of(const Descriptor& file) {
    std::array<char, 16384> block;
    const ssize_t count = pread(file.get(), block.data(), block.size(), 0);
    return {block.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

std::string contents_of(const std::string& path) {
    return contents_of(Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)));
}

std::string_view field_of(std::string_view status, std::string_view key) {
    while (!status.empty()) {
        const std::string_view line = status.substr(0, status.find('\n'));
        if (line.starts_with(key) && line.substr(key.size()).starts_with(':')) {
            return trimmed(line.substr(key.size() + 1));
        }
        status.remove_prefix(std::min(line.size() + 1, status.size()));
    }
    return {};
}

std::uint64_t number_in(std::string_view status, std::string_view key) {
    const std::string_view text = field_of(status, key);
    std::uint64_t number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

std::vector<pid_t> numbers_in(const std::string& folder) {
    std::vector<pid_t> numbers;
    if (DIR* listing = opendir(folder.c_str())) {
        while (const dirent* entry = readdir(listing)) {
            if (const pid_t number = std::atoi(entry->d_name); number > 0) {
                numbers.push_back(number);
            }
        }
        closedir(listing);
    }
    return numbers;
}

}  // namespace hcasim::host::programs
