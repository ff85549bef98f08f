/* Each counts a call, and passes it on with every register that holds an argument untouched. */
    .text
    .globl print_stubs
    .hidden print_stubs, print_count, print_targets
    .balign 32
print_stubs:
    .set slot, 0
    .rept 8
#if defined(__x86_64__)
    endbr64
    incl print_count(%rip)
    jmp *print_targets + 8 * slot(%rip)
#else
    adrp x16, print_count
    ldr w17, [x16, :lo12:print_count]
    add w17, w17, #1
    str w17, [x16, :lo12:print_count]
    adrp x16, print_targets + 8 * slot
    ldr x16, [x16, :lo12:print_targets + 8 * slot]
    br x16
#endif
    .balign 32
    .set slot, slot + 1
    .endr
    .section .note.GNU-stack, "", %progbits
