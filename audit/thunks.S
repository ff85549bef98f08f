/* Each thunk stands in for one function: it hands its number, the argument registers, the place
 * of the arguments on the stack and the return address to calls_pass. */
#include "thunks.h"

    .text
    .globl thunks
    .hidden thunks
    .balign THUNK_SIZE
thunks:
    .cfi_startproc
    .set slot, 0
#if defined(__x86_64__)
    .rept THUNK_COUNT
    endbr64
    mov $slot, %r11d
    jmp enter
    .balign THUNK_SIZE
    .set slot, slot + 1
    .endr
enter:
    sub $56, %rsp
    .cfi_adjust_cfa_offset 56
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    mov %r11, %rdi
    mov %rsp, %rsi
    lea 64(%rsp), %rdx
    mov 56(%rsp), %rcx
    call calls_pass
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    ret
#else
    .rept THUNK_COUNT
    mov x16, #slot
    b enter
    .balign THUNK_SIZE
    .set slot, slot + 1
    .endr
enter:
    stp x29, x30, [sp, #-80]!
    .cfi_adjust_cfa_offset 80
    .cfi_offset x29, -80
    .cfi_offset x30, -72
    mov x29, sp
    stp x0, x1, [sp, #16]
    stp x2, x3, [sp, #32]
    stp x4, x5, [sp, #48]
    stp x6, x7, [sp, #64]
    mov x0, x16
    add x1, sp, #16
    add x2, sp, #80
    mov x3, x30
    bl calls_pass
    ldp x29, x30, [sp], #80
    .cfi_adjust_cfa_offset -80
    .cfi_restore x29
    .cfi_restore x30
    ret
#endif
    .cfi_endproc
    .section .note.GNU-stack, "", %progbits
