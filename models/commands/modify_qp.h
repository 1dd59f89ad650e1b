#pragma once

#include "models/abi/command.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Moves `qp` to `wanted->state`, if the transition is legal and its attributes are in range. */
enum hca_command_status hca_modify_qp(const struct hca_device_info* device,
                                      struct hca_qp_context* qp,
                                      const struct hca_qp_context* wanted);

#ifdef __cplusplus
}
#endif
