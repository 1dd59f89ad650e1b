#include <stdio.h>

#include "firmware/hca.h"

int main(void) {
    hca_write(HCA_PORT_ENABLE, 1);
    printf("hello from adapter %u\n", (unsigned)hca_read(HCA_PORT_ADDRESS));
    return 0;
}
