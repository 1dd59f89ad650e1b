#include "firmware/hca.h"

int main(void) {
    struct hca_command_handler handler;
    hca_open_handler(&handler);
    hca_write(HCA_PORT_ENABLE, 1);
    for (;;) {
        struct hca_command command;
        hca_wait(HCA_IRQ_COMMAND);
        const uint64_t address = hca_take_command(&command);
        hca_execute_command(&handler, &command);
        hca_reply(address, &command);
    }
}
