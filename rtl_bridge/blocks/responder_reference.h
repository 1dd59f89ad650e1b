#pragma once

#include "rtl_bridge/harness/exchange.h"
#include "rtl_bridge/pins/responder_pins.h"

namespace hcasim::rtl {

/// The reference for lockstep: the model's responder, driven by a block's commands.
class ResponderReference {
public:
    /// Carries out a command on the model, and appends its queries of `resources` to `asks`. Only
    /// REQUEST and RESPOND need resources.
    ResponderResult apply(const ResponderCommand& command, transport::ResponderResources* resources,
                          std::vector<Question>& asks);

private:
    transport::Responder m_model;
};

}  // namespace hcasim::rtl
