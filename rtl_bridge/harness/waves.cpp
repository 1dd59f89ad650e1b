#include "rtl_bridge/harness/waves.h"

#include <fmt/format.h>
#include <gtkwave/fstapi.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <sstream>
#include <utility>

#include "models/base/text.h"

namespace hcasim::rtl {
namespace {

constexpr int kPicoseconds = -12;

/// The words up to the next `$end`.
std::string rest_of_declaration(std::istream& header) {
    std::string rest;
    for (std::string word; header >> word && word != "$end";) {
        rest.append(rest.empty() ? "" : " ").append(word);
    }
    return rest;
}

}  // namespace

Waves::Waves(Time from, Time until, Sink sink)
    : m_from(from), m_until(until), m_sink(std::move(sink)) {
    // The writer seeks, and so needs a real file, which the sink may not be.
    std::error_code error;
    std::string folder = std::filesystem::temp_directory_path(error) / "hcasim-XXXXXX";
    if (!error && mkdtemp(folder.data()) != nullptr) {
        const std::string path = folder + "/waves.fst";
        m_writer = fstWriterCreate(path.c_str(), 1);
        m_file.open(path, std::ios::binary);
        std::filesystem::remove_all(folder, error);
    }
    if (m_writer == nullptr) {
        throw InputError(fmt::format("--waves: cannot make a temporary file: {}",
                                     error ? error.message() : std::strerror(errno)));
    }
    fstWriterSetPackType(m_writer, FST_WR_PT_LZ4);
    fstWriterSetTimescale(m_writer, kPicoseconds);
    fstWriterSetVersion(m_writer, "hcasim");
    // The same run gives the same bytes.
    fstWriterSetDate(m_writer, "");
}

Waves::~Waves() {
    fstWriterClose(m_writer);
}

void Waves::add(const std::string& name, Device& device) {
    m_devices.push_back(&device);
    Handles& handles = m_handles[&device];
    std::istringstream header(device.start_trace());
    int depth = 0;
    for (std::string keyword; header >> keyword;) {
        std::string type;
        if (keyword == "$scope" && header >> type) {
            const std::string scope = rest_of_declaration(header);
            fstWriterSetScope(m_writer, type == "struct" ? FST_ST_VCD_STRUCT : FST_ST_VCD_MODULE,
                              (depth++ == 0 ? name : scope).c_str(), nullptr);
        } else if (keyword == "$upscope") {
            fstWriterSetUpscope(m_writer);
            --depth;
        } else if (keyword == "$var") {
            std::uint32_t width = 0;
            std::string code;
            header >> type >> width >> code;
            const std::string signal = rest_of_declaration(header);
            // Signals that share a code share a handle.
            std::uint32_t& handle = handles[code];
            handle =
                fstWriterCreateVar(m_writer, type == "real" ? FST_VT_VCD_REAL : FST_VT_VCD_WIRE,
                                   FST_VD_IMPLICIT, width, signal.c_str(), handle);
        }
    }
}

void Waves::sample(Device& device, Time when, Time now) {
    if (when < m_from || when > m_until) {
        return;
    }
    if (!m_opened) {
        open_window();
    }
    m_pending.emplace(when, Changes{&m_handles.at(&device), device.changes()});
    write_before(now);
}

/// A block whose clock is stopped still has values to show.
void Waves::open_window() {
    m_opened = true;
    for (Device* device : m_devices) {
        m_pending.emplace(m_from, Changes{&m_handles.at(device), device->changes()});
    }
}

void Waves::write_before(Time limit) {
    while (!m_pending.empty() && m_pending.begin()->first < limit) {
        const auto first = m_pending.extract(m_pending.begin());
        if (std::exchange(m_written_until, first.key()) != first.key()) {
            fstWriterEmitTimeChange(m_writer, first.key().in_ps());
        }
        write(first.mapped());
    }
}

void Waves::write(const Changes& changes) {
    for (const std::string_view line : split(changes.text, '\n')) {
        if (line.empty() || line[0] == '#') {
            continue;
        }
        // Such as `1code`, `b0101 code` or `r2.5 code`.
        const bool is_bit = line[0] != 'b' && line[0] != 'r';
        const std::string code(line.substr(is_bit ? 1 : line.find(' ') + 1));
        const char* text = line.data() + (is_bit ? 0 : 1);
        const double real = line[0] == 'r' ? std::strtod(text, nullptr) : 0;
        fstWriterEmitValueChange(m_writer, changes.handles->at(code),
                                 line[0] == 'r' ? static_cast<const void*>(&real) : text);
    }
}

bool Waves::finish() {
    const bool ran = m_opened;
    if (!ran) {
        open_window();
    }
    write_before(Time::never());
    errno = 0;
    fstWriterClose(std::exchange(m_writer, nullptr));
    // The writer reports no errors of its own.
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) {
        throw InputError(
            fmt::format("--waves: cannot write a temporary file: {}", std::strerror(errno)));
    }
    std::array<char, 1 << 16> block{};
    while (m_file.read(block.data(), block.size()).gcount() > 0) {
        m_sink({block.data(), static_cast<std::size_t>(m_file.gcount())});
    }
    return ran;
}

}  // namespace hcasim::rtl
