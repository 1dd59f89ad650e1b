#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "rtl_bridge/device/device.h"
#include "rtl_bridge/stage.h"

namespace hcasim::rtl {

class WaveFile;

/// What a block may lack. LACKS in hcasim_rtl_block() takes these names.
enum class Feature : std::uint8_t {
    // Requester and responder.
    send,
    write,
    read,
    atomic,
    // ICRC.
    ib,
    roce,
    roce1,
    // Link.
    credits,
    pfc,
    // Scheduler.
    weighted,
    priority,
    rate_limit,
};

/// A Verilated module that can take a stage's place.
struct Design {
    std::string_view top;
    /// The slots in its context RAM.
    std::uint32_t qps;
    std::vector<Feature> lacks;
    std::function<std::unique_ptr<Device>()> make;
    /// Makes an instance whose signals go into the file, under this name.
    std::function<std::unique_ptr<Device>(WaveFile&, const std::string& name)> make_twin;
};

/// hcasim_rtl_block() defines these. Ours lie in archives, so that any other takes their place.
Design requester_design();
Design responder_design();
Design icrc_design();
Design link_design();
Design scheduler_design();

inline Design design_of(Stage stage) {
    // In the order of Stage.
    constexpr std::array kDesigns{requester_design, responder_design, icrc_design, link_design,
                                  scheduler_design};
    return kDesigns.at(static_cast<std::size_t>(stage))();
}

}  // namespace hcasim::rtl
