#include "rtl_bridge/pins/icrc_pins.h"

#include <algorithm>

namespace hcasim::rtl {
namespace {

constexpr auto kNetworks = std::to_array<std::string_view>({"INFINIBAND", "ROCE_V2", "ROCE_V1"});

}  // namespace

void IcrcBeat::fields(Codec& codec) {
    codec.field("network", network, 2, {kNetworks});
    codec.field("last", last);
    codec.input("bytes", bytes.size(), 7);
    // Not zeros, so that a block which counts on them is found out.
    std::array<std::uint64_t, kBytes / 8> words{};
    words.fill(0xA5A5'A5A5'A5A5'A5A5);
    std::copy(bytes.begin(), bytes.end(), reinterpret_cast<std::uint8_t*>(words.data()));
    for (unsigned index = words.size(); index-- > 0;) {
        codec.element("data", index, words[index], 64);
    }
}

void IcrcResult::fields(Codec& codec) {
    codec.when(for_sender, [&] { codec.field("icrc", icrc, 32, kHex); });
    codec.when(for_receiver, [&] { codec.field("intact", intact); });
}

}  // namespace hcasim::rtl
