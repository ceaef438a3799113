// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/output_rules.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "base/magic.h"
#include "base/open.h"
#include "base/text.h"

#define ACCESS_LIST "system.posix_acl_access"
#define NOT_OWNER (S_IRWXG | S_IRWXO)

static bool all_may_read(const struct stat *st)
{
	return (st->st_mode & S_IRGRP) && (st->st_mode & S_IROTH);
}

/* Nothing tells who may read what a pipe carries. A folder's files have modes of their own. */
unsigned int output_flags_for_input(const char *path)
{
	struct stat st;

	if (!path || stat_input(path, &st))
		return OUTPUT_PRIVATE;
	return S_ISREG(st.st_mode) && all_may_read(&st) ? 0 : OUTPUT_PRIVATE;
}

static bool narrows(unsigned int flags)
{
	return (flags & OUTPUT_PRIVATE) && (flags & OUTPUT_COMMAND_LINES);
}

static struct error *check_format(int fd, const char *name, unsigned int flags)
{
	char start[MAGIC_SIZE];
	ssize_t got = read(fd, start, sizeof(start));
	const char *format = NULL;

	if (got < 0)
		return error_errno("cannot read %s to see what it holds", name);
	if (perf_has_magic(start, (size_t)got))
		format = "perf's data";
	else if (!(flags & OUTPUT_CAPTURE) &&
		 (got == MAGIC_SIZE ? capture_has_magic(start, MAGIC_SIZE) :
				      file_is_being_written(fd)))
		format = "a capture";
	if (!format)
		return NULL;
	return error_new(EEXIST,
			 "%s: holds %s, which another format never overwrites; "
			 "name another file, or remove this one first",
			 name, format);
}

struct error *output_check_replace(const char *path, unsigned int flags)
{
	AUTO_CLOSE int fd = -1;
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return NULL;
	/* The mode is looked at because root may write anything, and a rename asks nobody. */
	if (!(st.st_mode & S_IWUSR) ||
	    (faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) && errno == EACCES))
		return error_new(EACCES,
				 "%s: is read-only; name another file, or remove this one first",
				 path);
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	return fd < 0 ? error_errno("cannot read %s to see what it holds", path) :
			check_format(fd, path, flags);
}

static bool id_from_sudo(const char *name, u64 *id)
{
	const char *text = secure_getenv(name);

	return text && text_parse_u64(text, UINT32_MAX - 1, id);
}

static void give_to_caller(int fd, const char *path)
{
	u64 uid, gid;

	/* Some file systems have no owners, and the file is of use all the same. */
	if (!geteuid() && id_from_sudo("SUDO_UID", &uid) && id_from_sudo("SUDO_GID", &gid))
		(void)!fchownat(fd, path, (uid_t)uid, (gid_t)gid,
				AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW);
}

void output_own_new(int fd)
{
	give_to_caller(fd, "");
}

/* With a list, the group's bits are its upper bound, and would mean more without it. */
static bool copy_access_list(int fd, const char *path)
{
	AUTO_FREE char *list = malloc(XATTR_SIZE_MAX);
	ssize_t size = list ? getxattr(path, ACCESS_LIST, list, XATTR_SIZE_MAX) : -1;

	if (size >= 0)
		return !fsetxattr(fd, ACCESS_LIST, list, (size_t)size, 0);
	fremovexattr(fd, ACCESS_LIST); /* one that came from the folder */
	return list;
}

/* A file system without modes refuses the change, and shows all files alike. */
static struct error *set_mode(int fd, const char *name, mode_t mode)
{
	if (fchmod(fd, mode & ACCESSPERMS) && errno != EPERM && errno != EOPNOTSUPP &&
	    errno != ENOSYS)
		return error_errno("cannot set the mode of %s", name);
	return NULL;
}

struct error *output_own_replacement(int fd, const char *path, const struct stat *old,
				     unsigned int flags)
{
	/* Only root can give a file away, but its owner can choose among their groups. */
	bool same_group =
		!fchown(fd, old->st_uid, old->st_gid) || !fchown(fd, (uid_t)-1, old->st_gid);
	mode_t mode = old->st_mode;

	if (narrows(flags))
		mode &= ~(mode_t)NOT_OWNER;
	else if (!same_group || !copy_access_list(fd, path))
		mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3;
	return set_mode(fd, path, mode);
}

struct error *output_adopt(int fd, const char *name, unsigned int flags)
{
	AUTO_CLOSE int reader = -1;
	struct error *err;
	struct stat st;

	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		return NULL;
	if (st.st_size)
		reader = open_regular_again(fd);
	err = reader < 0 ? NULL : check_format(reader, name, flags);
	if (err || !narrows(flags) || !(st.st_mode & NOT_OWNER))
		return err;
	return set_mode(fd, name, st.st_mode & ~(mode_t)NOT_OWNER);
}

int output_mkdir(const char *path, unsigned int flags)
{
	if (mkdir(path, flags & OUTPUT_PRIVATE ? 0700 : 0777))
		return -1;
	give_to_caller(AT_FDCWD, path);
	return 0;
}

int output_symlink(const char *target, const char *path)
{
	if (symlink(target, path))
		return -1;
	give_to_caller(AT_FDCWD, path);
	return 0;
}
