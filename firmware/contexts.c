/* The context memory, as the command handlers want it. */
#include <stddef.h>

#include "firmware/hca.h"

static bool operate(uint32_t operation, enum hca_kind kind, uint32_t number,
                    const struct hca_object* object) {
    hca_write(HCA_CONTEXT_KIND, kind);
    hca_write(HCA_CONTEXT_NUMBER, number);
    hca_write(HCA_CONTEXT_BUFFER, (uintptr_t)object);
    hca_write(HCA_CONTEXT_OPERATION, operation);
    return hca_read(HCA_CONTEXT_FOUND) != 0;
}

static bool load_context(void* device, enum hca_kind kind, uint32_t number,
                         struct hca_object* object) {
    (void)device;
    return operate(HCA_CONTEXT_LOAD, kind, number, object);
}

static void store_context(void* device, enum hca_kind kind, uint32_t number,
                          const struct hca_object* object) {
    (void)device;
    operate(HCA_CONTEXT_STORE, kind, number, object);
}

static void erase_context(void* device, enum hca_kind kind, uint32_t number) {
    (void)device;
    operate(HCA_CONTEXT_ERASE, kind, number, NULL);
}

static uint32_t highest_context(void* device, enum hca_kind kind) {
    (void)device;
    operate(HCA_CONTEXT_FIND, kind, 0, NULL);
    return hca_read(HCA_CONTEXT_NUMBER);
}

void hca_open_handler(struct hca_command_handler* handler) {
    *handler = (struct hca_command_handler){
        .memory = {NULL, load_context, store_context, erase_context, highest_context},
        .info = {hca_read(HCA_PORT_ADDRESS), hca_read(HCA_PORT_MTU),
                 (uint8_t)hca_read(HCA_PORT_LINK_LAYER)}};
}
