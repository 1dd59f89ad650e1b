#pragma once

#include <functional>
#include <vector>

#include "host_if/driver.h"
#include "models/wire/framing.h"

namespace hcasim::host::programs {

/// A host's adapter, with what its kernel knows of the fabric.
struct Adapter {
    Driver* driver = nullptr;
    std::uint32_t host = 0;
    std::uint32_t hosts = 0;
    wire::Framing framing;
    Rate rate{0};
    std::vector<std::uint16_t> pkeys;
    std::uint32_t lanes = 1;
    std::uint32_t manager_host = 0;
    /// For what programs leave open, as a system's defaults would be.
    QpPolicy policy;
};

/// What a kernel needs of whoever runs the programs.
class Agenda {
public:
    virtual void later(Time when, std::function<void()> work) = 0;
    /// For an action that may make a program run. Those take turns.
    virtual void disturb(std::function<void()> action) = 0;
    virtual void on_adapter_write(std::uint32_t host, bool to_rings) = 0;

protected:
    ~Agenda() = default;
};

}  // namespace hcasim::host::programs
