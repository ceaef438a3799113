// SPDX-License-Identifier: GPL-2.0-or-later
#include "profile/wait_names.h"

#include <string.h>

#include "base/text.h"

/* A lock's function is among so many of the innermost frames in user space. */
#define LOCK_DEPTH 12

const char *wait_mark(enum nsd_wait kind)
{
	static const char *const marks[WAIT_KINDS] = {
		[NSD_WAIT_NONE] = "",
		[NSD_WAIT_LOCK] = "[lock]",
		[NSD_WAIT_DISK] = "[disk]",
		[NSD_WAIT_THROTTLED] = "[throttled]",
		[NSD_WAIT_RUNNABLE] = "[runnable]",
		[NSD_WAIT_SLEEPING] = "[sleeping]",
		[NSD_WAIT_IDLE] = "[idle sleep]",
	};

	return marks[kind];
}

static bool contains_any(const char *text, const char *const *parts)
{
	while (*parts && !strstr(text, *parts))
		parts++;
	return *parts;
}

/* By a part of the symbol, which a mangled name has too. */
static bool takes_lock(const char *symbol)
{
	static const char *const parts[] = {
		/* C libraries */
		"pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock",
		"pthread_rwlock_",
		/* Rust's standard library, and parking_lot */
		"lock_contended", "read_contended", "write_contended", "9lock_slow",
		"lock_shared_slow", "lock_exclusive_slow",
		/* Go's runtime, CPython and HotSpot */
		"runtime.lock2", "take_gil", "PyEval_RestoreThread", "PyEval_AcquireThread",
		"ObjectMonitor5enter", "ObjectMonitor6EnterI", "locks.ReentrantLock",
		"locks.ReentrantReadWriteLock", NULL
	};

	return contains_any(symbol, parts);
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !text_skip_prefix(text, *prefixes))
		prefixes++;
	return *prefixes;
}

/* In a static program, the C library is known only by its functions' names. */
static bool is_system(const struct profile *profile, const struct profile_frame *frame)
{
	static const char *const files[] = { "libc.so",	  "libc-",  "libpthread", "ld-musl",
					     "libstdc++", "[vdso]", NULL };
	static const char *const functions[] = { "__", "pthread_", "sem_", NULL };

	return frame->kernel || starts_with_any(frame->symbol, functions) ||
	       starts_with_any(basename(profile->files.at[frame->file].path), files);
}

/*
 * The interpreter's own frames are folded away, which leaves the C library's right above Python's.
 * It has one condition variable, that of the GIL. Its locks are semaphores, and the standard library
 * builds its queues, events and joins from those.
 */
static bool takes_python_lock(const struct profile *profile, const u32 *frames, u32 count)
{
	static const char *const modules[] = { "/threading.py", "/queue.py", "/concurrent/futures/",
					       "/multiprocessing/", NULL };
	bool in_semaphore = false, in_condition = false;

	for (u32 i = 0; i < count; i++) {
		const struct profile_frame *frame = &profile->frames.at[frames[i]];

		if (frame->language == NSD_LANGUAGE_PYTHON)
			return in_condition ||
			       (in_semaphore && !contains_any(frame->source, modules));
		if (frame->kernel)
			continue;
		in_semaphore |= !!strstr(frame->symbol, "sem_");
		in_condition |= !!strstr(frame->symbol, "pthread_cond_");
		in_condition &= is_system(profile, frame);
	}
	return false;
}

enum nsd_wait wait_refine(const struct profile *profile, const u32 *frames, u32 count,
			  enum nsd_wait kind)
{
	if (kind != NSD_WAIT_IDLE && kind != NSD_WAIT_SLEEPING)
		return kind;
	for (u32 i = 0, seen = 0; i < count && seen < LOCK_DEPTH; i++) {
		const struct profile_frame *frame = &profile->frames.at[frames[i]];

		if (!frame->kernel && takes_lock(frame->symbol))
			return NSD_WAIT_LOCK;
		/* HotSpot sleeps on a condition variable. */
		if (text_skip_prefix(frame->symbol, "java.lang.Thread.sleep"))
			return NSD_WAIT_SLEEPING;
		seen += !frame->kernel && !frame->inlined;
	}
	return takes_python_lock(profile, frames, count) ? NSD_WAIT_LOCK : kind;
}

static bool is_standard_library(const struct profile_frame *frame)
{
	static const char *const packages[] = { "java.", "jdk.", "sun.", NULL };

	if (frame->language == NSD_LANGUAGE_JAVA)
		return starts_with_any(frame->symbol, packages);
	return strstr(frame->source, "/lib/python3") && !strstr(frame->source, "-packages/");
}

u32 wait_find_waiter(const struct profile *profile, const u32 *frames, u32 count)
{
	u32 first = count;

	for (u32 i = 0; i < count; i++) {
		const struct profile_frame *frame = &profile->frames.at[frames[i]];

		if (frame->language && !is_standard_library(frame))
			return i;
		first = frame->language ? min(first, i) : first;
	}
	if (first < count)
		return first;
	for (u32 i = 0; i < count; i++)
		if (!is_system(profile, &profile->frames.at[frames[i]]))
			return i;
	return 0;
}
