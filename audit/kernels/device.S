    .section .rodata
    .globl device_code
    .hidden device_code
device_code:
    .incbin "audit/kernels/device.ptx"
    .byte 0
    .section .note.GNU-stack, "", %progbits
