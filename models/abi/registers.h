/* The adapter's BAR. Registers are 64 bits wide, little-endian, and accessed whole. */
#pragma once

enum {
    HCA_BAR_BYTES = 0x1000,
    HCA_ABI_VERSION = 1,
    HCA_MSIX_VECTORS = 32,
    HCA_MSIX_ENTRY_BYTES = 16,
    HCA_BLUEFLAME_BYTES = 1024,
    HCA_MIN_LOG_CONTEXT_MEMORY = 12,
};

enum hca_register {
    /* Read only: HCA_ABI_VERSION. */
    HCA_REG_VERSION = 0x00,
    /* Host address of the command ring. Writing it resets the ring's counters. */
    HCA_REG_COMMAND_RING = 0x08,
    /* Write only: the count of commands posted. */
    HCA_REG_COMMAND_DOORBELL = 0x10,
    /* Write only: a QP or SRQ number in the high half, and its ring's producer count in the low. */
    HCA_REG_SEND_DOORBELL = 0x18,
    HCA_REG_RECEIVE_DOORBELL = 0x20,
    HCA_REG_SRQ_DOORBELL = 0x28,
    /* Write only: a CQ's number in the high half, and software's count of its CQEs in the low. The
     * CQ then notifies once: of any CQE beyond that count, or of a solicited or failed one. */
    HCA_REG_ARM_CQ = 0x30,
    HCA_REG_ARM_CQ_SOLICITED = 0x38,
    /* Write only: host memory for the contexts that do not fit on the chip. The address is a
     * multiple of 64, and the low six bits are the base-2 logarithm of the size. Until it is
     * given, every context is on the chip. */
    HCA_REG_CONTEXT_MEMORY = 0x40,
    /* Each vector has an address, then its data in the low half of a register and its mask in bit
     * 32. Vectors start masked. */
    HCA_REG_MSIX_TABLE = 0x400,
    /* Read only: a bit for each masked vector whose message is held back. */
    HCA_REG_MSIX_PENDING = 0x600,
    /* Write only: a send doorbell together with the one WQE that it announces. Write the WQE, as it
     * also lies in its ring, in one access of a multiple of 8 bytes. */
    HCA_REG_BLUEFLAME = 0x800,
};
