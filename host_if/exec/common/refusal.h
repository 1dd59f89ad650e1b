#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>

namespace hcasim::host::programs {

/// Thrown to fail a program's call with an errno. The reason, which a real kernel would keep to
/// itself, goes into the run's notes.
class Refusal : public std::runtime_error {
public:
    Refusal(int error, const std::string& reason) : std::runtime_error(reason), m_error(error) {}

    int error() const { return m_error; }

private:
    int m_error;
};

inline void require(bool holds, const char* reason, int error = EINVAL) {
    if (!holds) {
        throw Refusal(error, reason);
    }
}

}  // namespace hcasim::host::programs
