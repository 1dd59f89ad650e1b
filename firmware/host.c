/* Interrupts, DMA, the command ring and events. */
#include "firmware/hca.h"

enum { MIE_EXTERNAL = 1 << 11 };

uint32_t hca_wait(uint32_t interrupts) {
    uint32_t pending = hca_read(HCA_IRQ_PENDING) & interrupts;
    if (pending != 0) {
        return pending;
    }
    hca_write(HCA_IRQ_ENABLE, interrupts);
    __asm__ volatile("csrs mie, %0" : : "r"(MIE_EXTERNAL));
    while (pending == 0) {
        __asm__ volatile("wfi");
        pending = hca_read(HCA_IRQ_PENDING) & interrupts;
    }
    return pending;
}

static void transfer(uint32_t direction, uint64_t host, const void* local, uint32_t length) {
    hca_write(HCA_DMA_HOST_LOW, (uint32_t)host);
    hca_write(HCA_DMA_HOST_HIGH, (uint32_t)(host >> 32));
    hca_write(HCA_DMA_LOCAL, (uintptr_t)local);
    hca_write(HCA_DMA_LENGTH, length);
    hca_write(HCA_DMA_START, direction);
    hca_wait(HCA_IRQ_DMA_IDLE);
}

void hca_dma_read(void* local, uint64_t host, uint32_t length) {
    transfer(HCA_DMA_FROM_HOST, host, local, length);
}

void hca_dma_write(uint64_t host, const void* local, uint32_t length) {
    transfer(HCA_DMA_TO_HOST, host, local, length);
}

uint64_t hca_take_command(struct hca_command* command) {
    const uint32_t low = hca_read(HCA_COMMAND_ADDRESS_LOW);
    const uint64_t address = (uint64_t)hca_read(HCA_COMMAND_ADDRESS_HIGH) << 32 | low;
    hca_write(HCA_COMMAND_TAKE, 1);
    hca_dma_read(command, address, sizeof *command);
    return address;
}

void hca_reply(uint64_t address, struct hca_command* command) {
    command->done = 1;
    hca_dma_write(address, command, sizeof *command);
}

void hca_forward_event(void) {
    hca_write(HCA_RAISE_NUMBER, hca_read(HCA_EVENT_NUMBER));
    hca_write(HCA_RAISE_EVENT, hca_read(HCA_EVENT_TYPE));
    hca_write(HCA_EVENT_TAKE, 1);
}
