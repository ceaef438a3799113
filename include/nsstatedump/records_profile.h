/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * Records about samples, and what it takes to name their frames. Ids are those of level 0.
 * Include <nsstatedump/records.h>, not this file.
 */
#ifndef NSSTATEDUMP_RECORDS_PROFILE_H
#define NSSTATEDUMP_RECORDS_PROFILE_H

#define NSD_SAMPLE_NAMED 0x1 /* the chain holds the ids of frame records, not addresses */
#define NSD_SAMPLE_REGS_32 0x2 /* regs are those of a 32-bit task */

#define NSD_MAP_KERNEL 0x1 /* the kernel or a module: in every address space */

/* clang-format off */

/* What a sample's event number stands for. Comes before the first such sample. */
#define NSD_SAMPLE_EVENT_FIELDS(F) \
	F(U64, frequency)	/* in Hz; 0 when sampling by period */ \
	F(U64, period) \
	F(X64, regs_mask)	/* perf's sample_regs_user */ \
	F(U32, number) \
	F(U32, flags)		/* none yet */ \
	F(TEXT, name)

/* tid is 0 for an idle CPU or a task outside level 0, and -1 when it is not known. */
#define NSD_SAMPLE_FIELDS(F) \
	F(S32, tid) \
	F(S32, pid) \
	F(U64, period) \
	F(U16, cpu)		/* 0xffff if not known */ \
	F(U16, number)		/* of its sample event */ \
	F(U16, nr_kernel)	/* how many entries of the chain are the kernel's */ \
	F(U16, flags)		/* NSD_SAMPLE_* */ \
	F(WORDS, chain)		/* leaf first, without perf's context markers */ \
	F(WORDS, regs)		/* user registers, for unwinding later */ \
	F(BYTES, stack)		/* the top of the user stack, likewise */

/* An executable mapping. It replaces whatever it overlaps. */
#define NSD_MAP_FIELDS(F) \
	F(S32, pid) \
	F(U32, flags)		/* NSD_MAP_* */ \
	F(X64, start) \
	F(X64, length) \
	F(X64, file_offset) \
	F(U64, file_id)		/* of its file record, which may come later; 0 if none will */ \
	F(U64, device) \
	F(U64, inode) \
	F(BYTES, build_id) \
	F(TEXT, path)		/* as the process sees it */

/* A frame that arrived with its name, as in perf script's text. */
#define NSD_FRAME_FIELDS(F) \
	F(U64, frame_id) \
	F(X64, address) \
	F(TEXT, function)	/* empty if not known */ \
	F(TEXT, path)

/* Ids 48 to 95. */
#define NSD_PROFILE_RECORDS(R) \
	R(48, SAMPLE_EVENT, sample_event, NSD_SAMPLE_EVENT_FIELDS) \
	R(49, SAMPLE, sample, NSD_SAMPLE_FIELDS) \
	R(50, MAP, map, NSD_MAP_FIELDS) \
	R(51, FRAME, frame, NSD_FRAME_FIELDS)

/* clang-format on */

#endif
