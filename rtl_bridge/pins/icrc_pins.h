#pragma once

#include "models/wire/frame.h"
#include "rtl_bridge/pins/codec.h"

namespace hcasim::rtl {

// The ICRC block's ports. rtl_bridge/rtl/icrc/hca_icrc_pkg.sv describes these types.

struct IcrcBeat {
    static constexpr std::size_t kBytes = 64;

    wire::Network network = wire::Network::infiniband;
    bool last = false;
    wire::OctetSpan bytes;

    void fields(Codec& codec);
};

struct IcrcResult {
    std::uint32_t icrc = 0;
    bool intact = false;
    /// A sender has no use for `intact`, and a receiver none for `icrc`.
    bool for_sender = true;
    bool for_receiver = true;

    void fields(Codec& codec);
};

}  // namespace hcasim::rtl
