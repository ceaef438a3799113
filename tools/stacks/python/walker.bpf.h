/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the BPF program that walks CPython's frames shares with the recorder. */
#ifndef NSDUMP_STACKS_PYTHON_WALKER_BPF_H
#define NSDUMP_STACKS_PYTHON_WALKER_BPF_H

#include <linux/types.h>

#define PYTHON_FRAMES_MAX 2000
/* In bytes. Whatever is longer is cut. */
#define PYTHON_TEXT_MAX 1024
#define PYTHON_LINES_MAX 24576

/* These are the same in every version. */
#define PYTHON_OBJECT_TYPE 8
#define PYTHON_OBJECT_SIZE 16
#define PYTHON_BYTES_DATA 32
#define PYTHON_STRING_STATE 32
#define PYTHON_TYPE_BASIC_SIZE 32
#define PYTHON_TYPE_DEALLOC 48
#define PYTHON_THREAD_NEXT 8

/* The offsets of fields in one version's structures. */
struct python_layout {
	__u16 minor; /* of the version 3.x */
	__u16 runtime_interpreters;
	__u16 interpreter_next, interpreter_threads;
	__u16 thread_id;
	__u16 thread_frame; /* in 3.11 and 3.12, of a _PyCFrame that leads to it */
	__u16 cframe_frame;
	__u16 frame_previous, frame_code;
	__u16 frame_position; /* f_lasti up to 3.10, and then a pointer to the instruction */
	__u16 frame_owner; /* in 3.11, is_entry is the byte before it */
	__u16 code_name, code_file, code_first_line, code_lines, code_first_traceable;
	__u16 code_size; /* from 3.11 on, the instructions follow */
	__u16 ascii_data, unicode_data;
	__u16 unused;
};

/* With the file's own addresses in the map of files, and the process's in that of processes. */
struct python_interpreter {
	__u64 runtime; /* _PyRuntime */
	__u64 code_type; /* PyCode_Type */
	__u64 text_start; /* of the executable segment */
	__u64 text_size, text_offset;
	struct python_layout layout;
};

struct python_settings {
	__u64 seed; /* of the codes' ids. With a new one, every code is sent again */
	__u32 pid_ns; /* the recorder's */
	__u32 page_size;
};

enum python_occasion {
	PYTHON_AT_SAMPLE,
	PYTHON_AFTER_WAIT,
	PYTHON_IN_SWEEP,
	PYTHON_OCCASIONS,
};

/* The `cpu` of a stack from a sweep, as of its sample. */
#define PYTHON_NO_CPU 0xffff

enum python_record_type {
	PYTHON_RECORD_STACK = 1,
	PYTHON_RECORD_CODE,
};

/* A frame's `entry` where the interpreter does not tell the address. */
#define PYTHON_ENTRY_UNKNOWN 2

struct python_frame {
	__u64 code; /* its id */
	__s32 position; /* in bytes of its instructions; negative before the first */
	/*
	 * 0 if the next frame called this one within the same call of the interpreter's loop.
	 * Otherwise the low half of an address in that call's native frame, made odd.
	 */
	__u32 entry;
};

enum python_stack_end {
	PYTHON_STACK_WHOLE,
	PYTHON_STACK_CUT, /* it is deeper than the limit */
	PYTHON_STACK_UNREADABLE,
};

/* One for each sample of a process that is known. The frames follow, leaf first. */
struct python_stack {
	__u32 type;
	__u32 cpu;
	__u64 time; /* just before or after the sample's */
	__u64 registers; /* the sum of the general ones, with which the sample is recognized */
	__u64 runtime;
	__u32 pid;
	__u16 count;
	__u16 end; /* enum python_stack_end */
};

struct python_text {
	__u16 size; /* in bytes */
	__u8 width; /* of a character */
	__u8 is_cut;
};

/*
 * A code object, before the first stack that has it. Its name, file and table of lines follow, each
 * padded to 8 bytes. The id is a hash of the contents, since addresses are used again.
 */
struct python_code {
	__u32 type;
	__s32 first_line;
	struct python_text name, file, lines;
	__u32 minor;
	__u64 id;
};

#endif
