#pragma once

#include "models/wire/frame.h"

namespace hcasim::wire {

/// All that follows the UDP header, through the CRC. A trimmed request ends after its PDS header.
Octets encode_uet(const TransportHeader& header, Pds pds, OctetSpan payload, bool asks_for_credit);

}  // namespace hcasim::wire
