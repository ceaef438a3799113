/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The interface to a language's runtime, which knows functions that the native stack does not
 * show. Each runtime is a folder here, with one struct runtime that runtime.c lists.
 *
 * All but recognize() runs on the recorder's one thread and must not block. Work that can block,
 * such as reading a process's memory, belongs in a child process that `fd` and pump() listen to.
 */
#ifndef NSDUMP_STACKS_RUNTIME_H
#define NSDUMP_STACKS_RUNTIME_H

#include "base/error.h"
#include "capture/runtime_frame.h"
#include "stacks/unwind.h"

#define RUNTIMES_MAX 4
#define RUNTIME_FACTS_SIZE 512
#define RUNTIME_CHAIN_MAX 8192

struct elf_file;
struct unwind_table;

/* What the recorder does for a runtime. */
struct runtime_host {
	/* Tells the user, unless it has told the same before. */
	void (*note)(struct runtime_host *host, const char *fmt, ...) PRINTF(2, 3);
	/* Runs a BPF program at each sample from now on. The descriptor stays the caller's. */
	struct error *(*run_at_samples)(struct runtime_host *host, int program);
	u32 events_without_programs; /* a bit for the number of each that does not run it */
	/* The enum bpf_prog_type of the program that the next takes; 0 unless waits are sampled. */
	int wait_program_type;
	/*
	 * Runs @program in a thread that has just ended a sampled wait. The task iterator of @link
	 * runs before the waits that go on are sampled, and no thread runs between that and its
	 * sample. Only one runtime can have this.
	 */
	struct error *(*run_at_waits)(struct runtime_host *host, int program, int link);
};

/* The start of what a runtime keeps for one recorder. */
struct runtime_reader {
	int fd; /* the recorder wakes when it is readable; or -1 */
	bool is_starting; /* samples would lose their frames, so the first waits a moment */
	bool is_eager; /* it reads after the sample, so samples should not lie in the kernel for long */
};

/* One process running one program. It lasts until its last sample is done. */
struct runtime_process {
	s32 pid;
	bool ended; /* or began another program: its pid may mean something else now */
	bool is_awaited; /* set by the runtime: its waiting samples are not worth another try yet */
	u64 bias; /* from the own addresses of the runtime's file to those in the process */
	struct placement code; /* the mapping of that file by which it was found */
	const struct runtime *runtime; /* NULL if it has none */
	struct runtime_reader *reader;
	void *state; /* the runtime's own */
};

/* A sample, after its native stack was unwound. */
struct runtime_sample {
	const struct nsd_sample *record;
	const struct unwind_input *input; /* its registers, stack and address space */
	const struct unwind_frame *frames; /* leaf first; there may be none */
	size_t count;
	enum unwind_end end;
	bool may_wait;
};

/* The user part of a sample's chain, leaf first. The frames' text must last until the next call. */
struct runtime_chain {
	size_t count;
	bool is_truncated; /* it starts as what `end` says */
	u64 entries[RUNTIME_CHAIN_MAX];
	struct runtime_frame frames[RUNTIME_CHAIN_MAX]; /* where the entry is a frame's id */
};

enum runtime_outcome {
	RUNTIME_NATIVE, /* the thread was in none of the language's functions */
	RUNTIME_WOVEN, /* the chain takes the place of the native frames */
	RUNTIME_LOST, /* the native frames stay, and the sample is counted */
	RUNTIME_WAIT, /* only if it may: it is unwound again once `is_awaited` is clear */
};

struct runtime {
	/*
	 * Whether a file's base name suggests the runtime. The samples of a process that maps such
	 * a file wait for recognize(). Any other file is recognized once a stack leads through it.
	 */
	bool (*is_likely_name)(const char *name);
	/*
	 * Runs in the ELF sandbox, once for each file. If the file holds the runtime, this fills in
	 * @facts, which are RUNTIME_FACTS_SIZE zeros. They are untrusted when attach() gets them.
	 */
	bool (*recognize)(const struct elf_file *file, void *facts);
	/* It must know of a process before its samples, so likely files are looked at at once. */
	bool reads_at_sample;
	/* Optional: whether every stack leads through this file too, which is then looked at as early. */
	bool (*is_companion)(const char *path);

	/* When the runtime is first seen or, with `reads_at_sample`, likely. NULL without memory. */
	struct runtime_reader *(*create)(struct runtime_host *host);
	/* After the last detach(). */
	void (*destroy)(struct runtime_reader *reader);
	/* At each step of the recorder. No sample from before @horizon is left to weave. */
	void (*pump)(struct runtime_reader *reader, u64 horizon);

	/* The process has the runtime's file, by a mapping or a fork. False without memory. */
	bool (*attach)(struct runtime_process *process, const void *facts);
	void (*detach)(struct runtime_process *process);
	/* Fills in @chain, which is empty. Samples that waited come out of order. */
	enum runtime_outcome (*weave)(struct runtime_process *process,
				      const struct runtime_sample *sample,
				      struct runtime_chain *chain);
};

/* Ends with NULL. */
extern const struct runtime *const runtimes[RUNTIMES_MAX + 1];

/* What is kept with the unwind table of a runtime's file. */
struct runtime_facts {
	u64 runtime; /* an index of `runtimes` */
	u64 own[RUNTIME_FACTS_SIZE / sizeof(u64)];
};

/* An extract_job's `describe`. */
void runtime_describe(const struct elf_file *file, struct buf *out);
/* False if @table, which may be NULL, is not that of a runtime's file. */
bool runtime_facts_of(const struct unwind_table *table, struct runtime_facts *facts);
/* The index of the runtime that a mapping's path suggests, or -1. */
int runtime_likely_in(const char *path);

/* A chain that is full drops the rest, and is truncated. */
void runtime_chain_add_native(struct runtime_chain *chain, const struct unwind_frame *frame,
			      bool is_internal);
/* @frame has its id. */
void runtime_chain_add_frame(struct runtime_chain *chain, const struct runtime_frame *frame);

#endif
