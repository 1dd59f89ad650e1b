/* From power-up to main(), whose result goes to exit(). */

    .section .text.start, "ax"
    .global _start
    .type _start, @function
_start:
    .cfi_startproc
    .cfi_undefined ra
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    la sp, __stack_top
    la tp, __tls_start

    la a0, __data_start
    la a1, __data_source
    la a2, __data_end
    sub a2, a2, a0
    call memcpy

    la a0, __data_end
    li a1, 0
    la a2, __bss_end
    sub a2, a2, a0
    call memset

    call __libc_init_array
    call main
    call exit
    .cfi_endproc
    .size _start, . - _start
