/* SPDX-License-Identifier: GPL-2.0-or-later */
/* x86-64 code without unwind tables, or with unusual ones. */

.macro function name
	.type \name, @function
\name:
.endm

	.text
	.globl bare_outer, jit_start, jit_end

/* It keeps no frame pointer. */
function bare_outer
	push %rbx
	sub $32, %rsp
	mov %rdi, %rbx
	call bare_aligned
	call *%rbx
	add $32, %rsp
	pop %rbx
	ret
	.size bare_outer, . - bare_outer

/* As in OpenSSL, only a register that a call may destroy leads to its caller. */
function bare_aligned
	.cfi_startproc
	mov %rsp, %rax
	.cfi_def_cfa_register %rax
	and $-64, %rsp
	call bare_leaf
	mov %rax, %rsp
	.cfi_def_cfa_register %rsp
	ret
	.cfi_endproc
	.size bare_aligned, . - bare_aligned

function bare_leaf
	push %rbp
	mov $30, %ebp
1:	dec %ebp
	jnz 1b
	pop %rbp
	ret
	.size bare_leaf, . - bare_leaf

/* To be copied, as a JIT would make it: with a frame pointer. */
	.section .rodata
jit_start:
	push %rbp
	mov %rsp, %rbp
	sub $16, %rsp
	mov $10, %ecx
1:	dec %ecx
	jnz 1b
	call *%rdi
	leave
	ret
jit_end:

	.section .note.GNU-stack, "", @progbits
