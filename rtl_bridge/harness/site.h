#pragma once

#include <optional>
#include <string>

#include "models/base/calendar/calendar.h"
#include "rtl_bridge/device/design.h"
#include "rtl_bridge/harness/vectors.h"
#include "rtl_bridge/harness/waves.h"
#include "rtl_bridge/parameters.h"
#include "rtl_bridge/pins/codec.h"
#include "rtl_bridge/report.h"

namespace hcasim::rtl {

/// What the blocks of a run share.
struct Harness {
    Calendar& calendar;
    Parameters parameters;
    std::uint64_t seed = 1;
    /// The end of set-up.
    std::optional<Time> time_zero;
    std::unique_ptr<Waves> waves;
    std::optional<VectorWriter> vectors;
    std::optional<Mismatch> mismatch;

    std::optional<Time> since_zero(Time time) const {
        return time_zero && time >= *time_zero ? std::optional{time - *time_zero} : std::nullopt;
    }
};

/// The types on a stage's pins.
struct Contract {
    const Layout* cmd;
    const Layout* res;
    /// Null for a stage that asks nothing.
    const Layout* ask = nullptr;
    const Layout* answer = nullptr;

    template <class... Ports>
    static Contract of() {
        return {&Codec::layout_of<Ports>()...};
    }
};

/// Where one instance of a block sits.
struct Site {
    Harness& harness;
    std::uint32_t host;
    Stage stage;
    /// The stage's name, and for an ICRC block its direction.
    std::string block;
    Design design;
    Time cycle;

    /// Such as `host0_responder`.
    std::string name() const { return "host" + std::to_string(host) + "_" + block; }

    /// For messages.
    std::string title() const {
        return "the " + block + " of host " + std::to_string(host) + " (" +
               std::string(design.top) + ")";
    }
};

}  // namespace hcasim::rtl
