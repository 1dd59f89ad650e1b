#include "host_if/exec/verbs/windows.h"

#include <algorithm>

#include "models/abi/objects.h"

namespace hcasim::host::programs {
namespace {

constexpr unsigned kLogWindow = 40;

}  // namespace

std::uint64_t Windows::open(std::shared_ptr<Process> process, const void* start,
                            std::uint64_t length) {
    // Its place in a page of any size is kept.
    const std::uint64_t offset = reinterpret_cast<std::uintptr_t>(start) % (1 << HCA_MAX_LOG_PAGE);
    std::uint64_t address = 0;
    do {
        address = kFirstAddress | m_opened++ << kLogWindow | offset;
    } while (m_windows.contains(address >> kLogWindow));
    m_windows[address >> kLogWindow] = {std::move(process), address, length,
                                        static_cast<const std::byte*>(start)};
    return address;
}

void Windows::close(std::uint64_t address) {
    m_windows.erase(address >> kLogWindow);
}

const Windows::Window* Windows::window_over(std::uint64_t address, std::size_t length) const {
    const auto found = m_windows.find(address >> kLogWindow);
    if (found == m_windows.end()) {
        return nullptr;
    }
    const Window& window = found->second;
    const bool is_inside =
        address >= window.address && address - window.address + length <= window.length;
    return is_inside ? &window : nullptr;
}

void Windows::read(std::uint64_t address, std::span<std::byte> bytes) const {
    const Window* window = window_over(address, bytes.size());
    if (window == nullptr ||
        !window->process->read(window->start + (address - window->address), bytes)) {
        std::ranges::fill(bytes, std::byte{0});
    }
}

void Windows::write(std::uint64_t address, std::span<const std::byte> bytes) {
    if (const Window* window = window_over(address, bytes.size())) {
        window->process->write(window->start + (address - window->address), bytes);
    }
}

}  // namespace hcasim::host::programs
