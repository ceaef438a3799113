// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/mountinfo.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>

#include "record/roots.h"

struct visit {
	const struct job_args *args;
	int mountinfo;
};

static int open_by_process(const struct job_args *args)
{
	int fd = open_of_process(args->pid, "mountinfo", O_RDONLY);
	AUTO_CLOSE int root = open_of_process(args->pid, "root", O_PATH);

	/* The process may have ended, or moved to other mounts. */
	if (root < 0 || root_key_of(root) != args->hash)
		close_fd(&fd);
	return fd;
}

/* Most containers have their namespace's root. Only the rest need a right to enter theirs. */
static bool enter(const struct job_args *args)
{
	AUTO_CLOSE int root = -1;

	if (unshare(CLONE_FS) || setns(args->ns_fd, CLONE_NEWNS))
		return false;
	root = open("/", O_PATH | O_CLOEXEC);
	return root_key_of(root) == args->hash || (!fchdir(args->root_fd) && !chroot("."));
}

/*
 * The open file keeps the view of the thread that opened it, so the rest of the helper stays among
 * our own files. Nothing here may look a path up but below our /proc.
 */
static void *visit_root(void *data)
{
	AUTO_CLOSE int proc = open("/proc/thread-self", O_PATH | O_CLOEXEC);
	struct visit *visit = data;

	if (proc >= 0 && enter(visit->args))
		visit->mountinfo = openat(proc, "mountinfo", O_RDONLY | O_CLOEXEC);
	return NULL;
}

int mountinfo_open(const struct job_args *args)
{
	struct visit visit = { args, open_by_process(args) };
	pthread_t thread;

	if (visit.mountinfo < 0 && args->ns_fd >= 0 &&
	    !pthread_create(&thread, NULL, visit_root, &visit))
		pthread_join(thread, NULL);
	return visit.mountinfo;
}
