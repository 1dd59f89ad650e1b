#pragma once

#include "models/abi/core_registers.h"
#include "models/abi/cqe.h"
#include "models/base/time.h"

namespace hcasim::hca {

/// What the pipeline tells the embedded core, in an adapter that has one.
class FirmwareHooks {
public:
    /// The host has posted a command, or asked for a reset.
    virtual void on_host_request() = 0;
    virtual void on_event(hca_event event, std::uint32_t number) = 0;

    /// Whether it has taken congestion control over.
    virtual bool controls_congestion() const = 0;
    /// `event` is one of CC_EVENTS.
    virtual void on_congestion_event(hca_core_value event, std::uint32_t qp, Time round_trip) = 0;

protected:
    ~FirmwareHooks() = default;
};

}  // namespace hcasim::hca
