/* What picolibc needs of the platform. */
#include <stdio.h>
#include <unistd.h>

#include "firmware/hca.h"

static int put(char character, FILE* file) {
    (void)file;
    hca_write(HCA_UART_DATA, (uint8_t)character);
    return (uint8_t)character;
}

/* NOLINTNEXTLINE(misc-non-copyable-objects): picolibc has its streams made so. */
static FILE console = FDEV_SETUP_STREAM(put, NULL, NULL, _FDEV_SETUP_WRITE);
FILE* const stdout = &console;
FILE* const stderr = &console;

void _exit(int status) {
    for (;;) {
        hca_write(HCA_EXIT, (uint32_t)status);
    }
}

/* For abort(), and so for assert(). */
pid_t getpid(void) {
    return 1;
}

int kill(pid_t process, int signal) {
    (void)process;
    _exit(128 + signal);
}
