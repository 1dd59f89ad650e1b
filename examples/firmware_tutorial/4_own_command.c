#include "firmware/hca.h"

enum { COUNT_MODIFIES = 128 };

static struct hca_command_handler handler;
static uint32_t modifies;

static void execute(struct hca_command* command) {
    if (command->opcode == COUNT_MODIFIES) {
        command->number = modifies;
        command->status = HCA_CMD_OK;
        return;
    }
    hca_execute_command(&handler, command);
    if (command->opcode == HCA_CMD_MODIFY_QP) {
        ++modifies;
    }
}

int main(void) {
    hca_open_handler(&handler);
    hca_write(HCA_PORT_ENABLE, 1);
    for (;;) {
        struct hca_command command;
        hca_wait(HCA_IRQ_COMMAND);
        const uint64_t address = hca_take_command(&command);
        execute(&command);
        hca_reply(address, &command);
    }
}
