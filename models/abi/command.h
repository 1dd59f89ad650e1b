/* The command queue: a ring in host memory. The adapter reads each entry, carries it out, and
 * writes it back with `done` set. */
#pragma once

#include "models/abi/objects.h"

enum { HCA_COMMAND_RING_SIZE = 16, HCA_COMMAND_STRIDE = 256 };

enum hca_command_opcode {
    HCA_CMD_QUERY_DEVICE = 1,
    /* Creates an object with the given `number` or, if that is 0, with the lowest free one. */
    HCA_CMD_CREATE,
    HCA_CMD_QUERY,
    HCA_CMD_DESTROY,
    /* Moves a QP to `state`, with the attributes that this transition takes. */
    HCA_CMD_MODIFY_QP,
};

enum hca_command_status {
    HCA_CMD_OK,
    HCA_CMD_BAD_OPCODE,
    HCA_CMD_BAD_PARAMETER,
    HCA_CMD_NO_SUCH_OBJECT,
    HCA_CMD_IN_USE,
    HCA_CMD_BAD_TRANSITION,
    HCA_CMD_NO_RESOURCES,
};

struct hca_command {
    uint8_t opcode;
    /* An enum hca_kind. */
    uint8_t kind;
    uint8_t status;
    uint8_t done;
    uint32_t number;
    struct hca_object object;
};
