/* The core's memory, as models/abi/core_registers.h gives it. Define __stack_size for another. */
ENTRY(_start)

MEMORY {
    rom (rx) : ORIGIN = 0x10000000, LENGTH = 256K
    sram (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}

SECTIONS {
    .text : { KEEP(*(.text.start)) *(.text .text.*) } > rom
    .rodata (READONLY) : {
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(4);
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        __init_array_end = .;
    } > rom

    /* First, so that it overflows into nothing, which is caught, and not into the data. */
    .stack (NOLOAD) : {
        . += DEFINED(__stack_size) ? __stack_size : 8K;
        . = ALIGN(16);
        __stack_top = .;
    } > sram

    .data : ALIGN_WITH_INPUT {
        __data_start = .;
        *(.data .data.*)
        __global_pointer$ = . + 0x800;
        *(.sdata .sdata.*)
        . = ALIGN(16);
    } > sram AT > rom
    __data_source = LOADADDR(.data);

    /* The C library keeps errno here. */
    .tdata : ALIGN_WITH_INPUT {
        __tls_start = .;
        *(.tdata .tdata.*)
        . = ALIGN(4);
        __data_end = .;
    } > sram AT > rom
    .tbss (NOLOAD) : { *(.tbss .tbss.* .tcommon) } > sram

    .bss (NOLOAD) : {
        /* The linker gives .tbss no room of its own. */
        . += SIZEOF(.tbss) + 16;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(8);
        __bss_end = .;
    } > sram

    __heap_start = __bss_end;
    __heap_end = ORIGIN(sram) + LENGTH(sram);
}
