#pragma once

#include <memory>

#include "models/base/host_choice.h"
#include "models/cpu/image.h"
#include "models/cpu/parameters.h"

namespace hcasim::bench {

/// Which firmware runs on the adapters' embedded cores, and on which hosts.
struct FirmwareOptions {
    /// `reference`, or the path of an ELF file. Empty for no firmware.
    std::string program;
    HostChoice hosts;
    std::optional<Time> command_timeout;
    Time boot_time = Time::ms(10);
    /// The program as load() has read it. Null before that, or if there is no program.
    std::shared_ptr<const cpu::Image> image;

    void declare(ParameterTable& table);
    /// Reads `program` into `image`. Throws InputError.
    void load();
    /// Which of `count` hosts run the firmware. Throws InputError.
    std::set<std::uint32_t> hosts_among(std::uint32_t count) const;
    Time timeout_for(const cpu::Parameters& cpu) const;
};

}  // namespace hcasim::bench
