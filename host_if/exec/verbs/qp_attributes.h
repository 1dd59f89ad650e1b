// ibv_modify_qp's attributes: which belong to each transition, and what they mean to the driver.
#pragma once

#include "host_if/exec/verbs/device.h"

namespace hcasim::host::programs {

/// The attributes that a QP has after the call. Throws Refusal.
ibv_qp_attr modified(ibv_qp_type type, const ibv_qp_attr& before, const ModifyQp& call);

/// Converts a QP's verbs attributes to the driver's. Throws Refusal.
QpAttributes for_driver(const Adapter& adapter, ibv_qp_type type, const ibv_qp_attr& attributes);

}  // namespace hcasim::host::programs
