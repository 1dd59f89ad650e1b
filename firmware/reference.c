/* The reference firmware: one loop, which sleeps until the hardware or the host wants something. */
#include <stdio.h>

#include "firmware/hca.h"

/* The longest job is a reset, which takes some 200 cycles for each object. */
enum { WATCHDOG_CYCLES = 100000000 };

static struct hca_command_handler handler;

static void serve_command(void) {
    struct hca_command command;
    const uint64_t address = hca_take_command(&command);
    hca_execute_command(&handler, &command);
    hca_reply(address, &command);
}

static void reset_function(void) {
    hca_destroy_all(&handler);
    hca_write(HCA_RESET_DONE, 1);
    puts("function reset");
}

int main(void) {
    hca_write(HCA_WATCHDOG_CYCLES, WATCHDOG_CYCLES);
    hca_open_handler(&handler);
    hca_dcqcn_start();
    hca_write(HCA_PORT_ENABLE, 1);
    printf("port up at %lu Mb/s\n", (unsigned long)hca_read(HCA_PORT_RATE_MBPS));

    for (;;) {
        const uint32_t pending =
            hca_wait(HCA_IRQ_RESET | HCA_IRQ_CONGESTION | HCA_IRQ_EVENT | HCA_IRQ_COMMAND);
        hca_write(HCA_WATCHDOG_KICK, 1);
        if ((pending & HCA_IRQ_RESET) != 0) {
            reset_function();
            continue;
        }
        /* One of each in turn, so that none can starve the others. */
        if ((pending & HCA_IRQ_CONGESTION) != 0) {
            hca_dcqcn_serve();
        }
        if ((pending & HCA_IRQ_EVENT) != 0) {
            hca_forward_event();
        }
        if ((pending & HCA_IRQ_COMMAND) != 0) {
            serve_command();
        }
    }
}
