/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a recorder adds to a world's tasks: their programs, their samples and the files' symbols. */
#ifndef NSDUMP_TESTS_WORLD_CODE_H
#define NSDUMP_TESTS_WORLD_CODE_H

#include "lib/world.h"

#define WORLD_FUNCTION_SIZE 256
#define WORLD_KERNEL 0xffffffff81000000ULL
#define WORLD_PERIOD (NSEC_PER_SEC / 19)

/* world_init() for a recording. Each @boot, from 0, has its own id and begins a day later. */
void world_init_recording(struct world *world, u64 now, unsigned int boot);
s64 world_wall_time(const struct world *world);

/* These three are world_event() with what the module and the recorder add. */
void world_fork(struct world *world, struct world_task *task, const struct world_task *creator);
void world_exec(struct world *world, struct world_task *task, const char *name, const char *args);
void world_exit(struct world *world, struct world_task *task, int status);
/* The task's name, and then @args. */
void world_cmdline(struct world *world, const struct world_task *task, const char *args);
/* Frees the tasks that have ended. None may be the parent or the leader of one that lives. */
void world_forget_ended(struct world *world);

void world_map(struct world *world, const struct world_task *task, struct nsd_map map,
	       const char *path);
void world_mounts(struct world *world, const struct world_task *task, u64 file_id);
void world_chain(struct world *world, const struct world_task *task, const u64 *chain, size_t count,
		 u16 nr_kernel);

/* More of a file's data, and its outcome. @file->data_size is its size so far, and grows. */
void world_file(struct world *world, struct nsd_file *file, const char *path, const void *data,
		size_t size);
/* A saved program: "@name_N" for each N below @count, at N times WORLD_FUNCTION_SIZE. */
void world_symbols(struct world *world, u64 file_id, const char *name, unsigned int count);
/* The same for one function of the kernel, from WORLD_KERNEL on. */
void world_kernel_symbol(struct world *world, const char *name, unsigned int number);

#endif
