#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <utility>

#include "models/base/error.h"

namespace hcasim::host::programs {

/// A file descriptor that closes itself.
class Descriptor {
public:
    Descriptor() = default;
    explicit Descriptor(int number) : m_number(number) {}
    Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}

    Descriptor& operator=(Descriptor&& other) noexcept {
        std::swap(m_number, other.m_number);
        return *this;
    }

    ~Descriptor() {
        if (is_open()) {
            close(m_number);
        }
    }

    int get() const { return m_number; }
    bool is_open() const { return m_number >= 0; }

private:
    int m_number = -1;
};

/// Returns a system call's result, or throws SimulationError ("cannot <purpose>") if it failed.
inline int needed(int result, const char* purpose) {
    if (result < 0) {
        throw SimulationError(std::string("cannot ") + purpose + ": " + std::strerror(errno));
    }
    return result;
}

}  // namespace hcasim::host::programs
