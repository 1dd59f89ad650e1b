#pragma once

#include "models/wire/frame.h"

namespace hcasim::wire {

/// Encodes all that follows the UDP header, CRC included. A trimmed request has only a PDS header.
Octets encode_uet(const TransportHeader& header, Pds pds, OctetSpan payload, bool asks_for_credit);

}  // namespace hcasim::wire
