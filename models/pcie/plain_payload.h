#pragma once

#include <tlm>

namespace hcasim::pcie {

/// Returns an error for a payload with byte enables or streaming, which neither end of the link
/// supports, and else TLM_OK_RESPONSE.
inline tlm::tlm_response_status check_plain(const tlm::tlm_generic_payload& payload) {
    if (payload.get_byte_enable_ptr() != nullptr) {
        return tlm::TLM_BYTE_ENABLE_ERROR_RESPONSE;
    }
    if (payload.get_streaming_width() < payload.get_data_length()) {
        return tlm::TLM_BURST_ERROR_RESPONSE;
    }
    return tlm::TLM_OK_RESPONSE;
}

}  // namespace hcasim::pcie
