/* SPDX-License-Identifier: GPL-2.0-or-later */
/* arm64 code without unwind tables. */

.macro function name
	.type \name, %function
\name:
.endm

	.text
	.globl bare_outer, jit_start, jit_end

/* It keeps no frame pointer. */
function bare_outer
	sub sp, sp, #48
	stp x19, x30, [sp, #16]
	mov x19, x0
	bl bare_leaf
	blr x19
	ldp x19, x30, [sp, #16]
	add sp, sp, #48
	ret
	.size bare_outer, . - bare_outer

function bare_leaf
	str x19, [sp, #-16]!
	mov x19, #3
1:	subs x19, x19, #1
	b.ne 1b
	ldr x19, [sp], #16
	ret
	.size bare_leaf, . - bare_leaf

/* To be copied, as a JIT would make it: with a frame record. */
	.section .rodata
	.balign 4
jit_start:
	stp x29, x30, [sp, #-32]!
	mov x29, sp
	mov x9, #3
1:	subs x9, x9, #1
	b.ne 1b
	blr x0
	mov x9, #3
2:	subs x9, x9, #1
	b.ne 2b
	ldp x29, x30, [sp], #32
	ret
jit_end:

	.section .note.GNU-stack, "", %progbits
