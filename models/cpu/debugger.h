#pragma once

#include <string>

#include "models/cpu/hart.h"

namespace hcasim::cpu {

/// It halts the core, and with it the whole simulation, by not returning.
class Debugger {
public:
    /// While it is not, the core runs at its full speed.
    virtual bool is_watching() const = 0;
    /// While it is watching. It may change the core and its memory.
    virtual void before_instruction() = 0;
    /// The run ends when this returns.
    virtual void on_mistake(Cause cause, const std::string& explanation) = 0;

protected:
    ~Debugger() = default;
};

}  // namespace hcasim::cpu
