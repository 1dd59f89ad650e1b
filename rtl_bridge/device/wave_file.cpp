#include "rtl_bridge/device/wave_file.h"

#include <fmt/format.h>
#include <verilated_fst_c.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "models/base/error.h"
#include "rtl_bridge/device/device_context.h"

namespace hcasim::rtl {
namespace {

// Where an FST header has the date. It is blanked, so that the same run gives the same bytes.
constexpr std::size_t kDateOffset = 202;
constexpr std::size_t kDateBytes = 119;

}  // namespace

WaveFile::WaveFile()
    : m_context(std::make_unique<DeviceContext>(true)),
      m_writer(std::make_unique<VerilatedFstC>()) {
    m_writer->set_time_resolution("1ps");
}

WaveFile::~WaveFile() = default;

void WaveFile::open() {
    // The writer seeks, and so needs a real file, which the sink may not be.
    std::error_code error;
    std::string folder = std::filesystem::temp_directory_path(error) / "hcasim-XXXXXX";
    if (!error && mkdtemp(folder.data()) != nullptr) {
        const std::string path = folder + "/waves.fst";
        m_writer->open(path.c_str());
        m_file.open(path, std::ios::binary);
        std::filesystem::remove_all(folder, error);
    }
    if (!m_writer->isOpen()) {
        throw InputError(fmt::format("--waves: cannot make a temporary file: {}",
                                     error ? error.message() : std::strerror(errno)));
    }
}

void WaveFile::dump(Time time) {
    m_writer->dump(static_cast<std::uint64_t>(time.in_ps()));
}

void WaveFile::close() {
    if (!m_writer->isOpen()) {
        return;
    }
    errno = 0;
    m_writer->close();
    m_error = errno;
}

void WaveFile::copy_to(const Sink& sink) {
    // The writer reports no errors of its own.
    if (m_error == ENOSPC || m_error == EDQUOT || m_error == EFBIG) {
        throw InputError(
            fmt::format("--waves: cannot write a temporary file: {}", std::strerror(m_error)));
    }
    std::array<char, 1 << 16> block{};
    for (bool is_first = true; m_file.read(block.data(), block.size()).gcount() > 0;
         is_first = false) {
        if (is_first) {
            std::fill_n(block.begin() + kDateOffset, kDateBytes, '\0');
        }
        sink({block.data(), static_cast<std::size_t>(m_file.gcount())});
    }
}

}  // namespace hcasim::rtl
