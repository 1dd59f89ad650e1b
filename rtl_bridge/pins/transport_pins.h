#pragma once

#include "models/transport/work_request.h"
#include "rtl_bridge/pins/codec.h"

namespace hcasim::rtl {

// The shared types of rtl_bridge/rtl/common/hca_transport_pkg.sv.

void request_fields(Codec& codec, wire::TransportHeader& header);
void response_fields(Codec& codec, wire::TransportHeader& header);
void status_field(Codec& codec, std::string_view name, transport::Status& status);

/// Describes the leading fields that the requester's and the responder's attributes share.
void path_fields(Codec& codec, const transport::Attributes& attributes);

}  // namespace hcasim::rtl
