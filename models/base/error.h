#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace hcasim {

/// The user's input is at fault. The message names the place and the cause.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;

    /// A copy of this error whose message starts with `place`: a file, a line or an option.
    InputError at(std::string_view place) const;
};

/// The simulated system failed, or one of the model's checks of itself did.
class SimulationError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

[[noreturn]] void fail_invariant(const char* rule);

/// An assertion that stays on in every build. `rule` says what should hold.
inline void invariant(bool holds, const char* rule) {
    if (!holds) [[unlikely]] {
        fail_invariant(rule);
    }
}

}  // namespace hcasim
