// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/open.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <linux/openat2.h>

#include "base/output.h"
#include "base/text.h"

#define RENAME_RETRIES 16

const char *fd_link(char link[32], int fd)
{
	snprintf(link, 32, "/proc/self/fd/%d", fd);
	return link;
}

int open_regular_again(int path_fd)
{
	struct stat status;

	if (fstat(path_fd, &status))
		return -1;
	if (!S_ISREG(status.st_mode)) {
		errno = EMEDIUMTYPE;
		return -1;
	}
	/* Without O_NONBLOCK, the file's owner could make this wait by holding a lease. */
	return open(FD_LINK(path_fd), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

int open_in_root(int root_fd, const char *path, int flags)
{
	struct open_how how = { .flags = (u64)(O_PATH | O_CLOEXEC | flags),
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };
	int fd, tries = RENAME_RETRIES;

	/* The kernel gives up on a ".." when anything is mounted or renamed meanwhile. */
	do
		fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof(how));
	while (fd < 0 && errno == EAGAIN && --tries);
	return fd;
}

void path_of_fd(int fd, char path[PATH_MAX])
{
	path[max(readlink(FD_LINK(fd), path, PATH_MAX - 1), 0)] = '\0';
}

char *path_beside_program(const char *relative)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	char path[PATH_MAX];

	if (!program)
		return NULL;
	*strrchr(program, '/') = '\0';
	snprintf(path, sizeof(path), "%s/%s", program, relative);
	return realpath(path, NULL);
}

int open_regular(int root_fd, const char *path)
{
	int path_fd = root_fd < 0 ? open(path, O_PATH | O_CLOEXEC) : open_in_root(root_fd, path, 0);
	int fd, code;

	if (path_fd < 0)
		return -1;
	fd = open_regular_again(path_fd);
	code = errno;
	close(path_fd);
	errno = code;
	return fd;
}

int open_in_memory(const void *data, size_t size)
{
	int fd = memfd_create("nsdump", MFD_CLOEXEC);
	struct error *err = fd < 0 ? NULL : write_all(fd, "memory", data, size);

	if (!err)
		return fd;
	close(fd);
	error_free(err);
	errno = ENOMEM;
	return -1;
}

const char *path_below(const char *path, const char *directory)
{
	const char *rest = strcmp(directory, "/") ? text_skip_prefix(path, directory) : path;

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

size_t ostree_prefix_len(const char *path)
{
	const char *at =
		text_skip_prefix(text_skip_prefix(path, "/sysroot") ?: path, "/ostree/deploy/");

	at = at ? text_skip_prefix(strchrnul(at, '/'), "/deploy/") : NULL;
	at = at ? strchr(at, '/') : NULL;
	return at ? (size_t)(at - path) : 0;
}
