#pragma once

#include <memory>

#include "models/base/host_choice.h"
#include "models/cpu/image.h"
#include "models/cpu/parameters.h"

namespace hcasim::bench {

struct FirmwareOptions {
    /// Empty, `reference`, or a path.
    std::string program;
    HostChoice hosts;
    std::optional<Time> command_timeout;
    Time boot_time = Time::ms(10);
    /// Once load() has been called, unless there is no program.
    std::shared_ptr<const cpu::Image> image;

    void declare(ParameterTable& table);
    /// Throws InputError.
    void load();
    /// Those that run it. Throws InputError.
    std::set<std::uint32_t> hosts_among(std::uint32_t count) const;
    Time timeout_for(const cpu::Parameters& cpu) const;
};

}  // namespace hcasim::bench
