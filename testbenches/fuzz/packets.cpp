#include "models/wire/frame.h"
#include "testbenches/fuzz/targets.h"

namespace hcasim::fuzz {

void packet(std::string_view input) {
    const wire::Octets bytes(input.begin(), input.end());
    for (const auto decode : {wire::decode_ethernet, wire::decode_infiniband}) {
        const wire::Decoded first = decode(bytes);
        if (first.kind != wire::Decoded::Kind::rdma) {
            continue;
        }
        // No fuzzer guesses a CRC, so this starts from the same packet with the right ones.
        const wire::Octets intact = wire::encode(first.frame);
        const wire::Decoded second = decode(intact);
        invariant(second.icrc_ok && second.vcrc_ok.value_or(true), "an encoded packet is intact");
        invariant(wire::encode(second.frame) == intact, "a packet encodes back to its bytes");
    }
}

}  // namespace hcasim::fuzz
