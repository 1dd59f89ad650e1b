#pragma once

#include <verilated.h>

#include "models/base/pinned.h"

namespace hcasim::rtl {

/// A Verilator context of hcasim's own. A program may have Verilated models of its own too, so it
/// is the thread's current context only within a Scope.
class DeviceContext : Pinned {
public:
    class Scope : Pinned {
    public:
        explicit Scope(DeviceContext& context);
        ~Scope();

    private:
        VerilatedContext* m_outer;
        bool m_was_quiet;
    };

    /// What the modules of a quiet context print is dropped.
    explicit DeviceContext(bool is_quiet);

    VerilatedContext* get() { return &m_context; }
    /// Call it within a Scope, before each module is made.
    void restart_noise();
    /// Throws BlockFault if a module has stopped, under a runtime that lets it carry on.
    void check() const;
    /// Only a coverage build saves anything.
    void save_coverage();

private:
    VerilatedContext* m_outer = Verilated::threadContextp();
    VerilatedContext m_context;
    bool m_is_quiet;
};

}  // namespace hcasim::rtl
