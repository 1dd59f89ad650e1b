#pragma once

#include "models/transport/work_request.h"
#include "rtl_bridge/pins/codec.h"

namespace hcasim::rtl {

// The types of hca_transport_pkg.

void request_fields(Codec& codec, wire::TransportHeader& header);
void response_fields(Codec& codec, wire::TransportHeader& header);
void status_field(Codec& codec, std::string_view name, transport::Status& status);

/// How the attributes of both halves of a QP begin.
void path_fields(Codec& codec, const transport::Attributes& attributes);

}  // namespace hcasim::rtl
