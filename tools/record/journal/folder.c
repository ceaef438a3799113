// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/journal/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/file.h"
#include "base/output.h"
#include "journal/object.h"

/* Bytes of the lock file. */
#define RECORDER_BYTE 0
#define WRITER_BYTE 1
/* A recorder that was just killed takes a moment to close its perf events and let go. */
#define LOCK_ATTEMPTS 60
#define LOCK_PAUSE_US 50000

#define OPEN_OWN (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

struct folder_survey {
	const struct journal_folder *folder;
	int symbols;
	bool has_others;
};

static int protect(const struct journal_folder *folder, int fd, bool is_folder)
{
	gid_t group = folder->settings.group;
	mode_t mode = (is_folder ? 0750 : 0640) & (group == NO_GROUP ? 0700 : 0770);

	return fchown(fd, geteuid(), group == NO_GROUP ? getegid() : group) ?: fchmod(fd, mode);
}

int journal_folder_create(const struct journal_folder *folder, const char *name)
{
	int fd, error;

	unlinkat(folder->dir, name, 0);
	fd = openat(folder->dir, name, O_WRONLY | O_CREAT | O_EXCL | OPEN_OWN, 0600);
	if (fd < 0 || !protect(folder, fd, false))
		return fd;
	error = errno;
	close(fd);
	unlinkat(folder->dir, name, 0);
	errno = error;
	return -1;
}

static bool is_readable_file(const char *name)
{
	struct journal_segment segment;

	return !strcmp(name, JOURNAL_MARK) || segment_parse_name(name, &segment);
}

static struct error *note_other(void *context, const char *name)
{
	static const char *const others[] = { JOURNAL_LOCK, JOURNAL_NEEDS, JOURNAL_TEMPORARY,
					      JOURNAL_SYMBOLS, "lost+found" };
	struct folder_survey *survey = context;
	bool is_own = is_readable_file(name);

	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		is_own |= !strcmp(name, others[i]);
	survey->has_others |= !is_own;
	return NULL;
}

/* The group may be another than when the file was written. */
static struct error *protect_old(const struct journal_folder *folder, int dir, const char *name)
{
	AUTO_CLOSE int fd = openat(dir, name, O_RDONLY | OPEN_OWN);
	struct stat st;

	if (fd < 0 || fstat(fd, &st) || !S_ISREG(st.st_mode) || !protect(folder, fd, false))
		return NULL;
	return error_errno("cannot make %s in %s private", name, folder->settings.path);
}

static struct error *protect_segment(void *context, const char *name)
{
	const struct journal_folder *folder = ((struct folder_survey *)context)->folder;

	return is_readable_file(name) || !strcmp(name, JOURNAL_NEEDS) ?
		       protect_old(folder, folder->dir, name) :
		       NULL;
}

static struct error *protect_object(void *context, const char *name)
{
	const struct folder_survey *survey = context;
	u64 object;

	return object_parse_name(name, &object) ?
		       protect_old(survey->folder, survey->symbols, name) :
		       NULL;
}

/* A folder that has other files keeps its owner and mode, and so must be safe as it is. */
static struct error *check_owner(const struct journal_folder *folder, bool has_others)
{
	const char *path = folder->settings.path;
	struct stat st;

	if (fstat(folder->dir, &st))
		return error_errno("cannot use %s", path);
	if (!(st.st_mode & S_ISVTX) &&
	    (!has_others || (st.st_uid == geteuid() && !(st.st_mode & 0022))))
		return NULL;
	return error_new(EPERM,
			 "%s: other users may write there; give -o a new folder, such as %s/nsdump",
			 path, path);
}

static struct error *lock_byte(struct journal_folder *folder, off_t byte, int request)
{
	struct flock lock = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1
	};

	folder->lock = openat(folder->dir, JOURNAL_LOCK, O_RDWR | O_CREAT | OPEN_OWN, 0600);
	if (folder->lock < 0)
		return error_errno("cannot write in %s", folder->settings.path);
	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
		if (!fcntl(folder->lock, request, &lock))
			return NULL;
		if (errno != EAGAIN)
			return error_errno("cannot lock %s", folder->settings.path);
		usleep(LOCK_PAUSE_US);
	}
	return error_new(EBUSY,
			 "%s: another recorder is writing this journal; stop that, or give -o "
			 "another folder",
			 folder->settings.path);
}

static struct error *make_mark(const struct journal_folder *folder)
{
	AUTO_CLOSE int fd = -1;

	if (folder_file_bytes(folder->dir, JOURNAL_MARK))
		return NULL;
	fd = journal_folder_create(folder, JOURNAL_MARK);
	if (fd < 0 || dprintf(fd, JOURNAL_MARK_TEXT, JOURNAL_VERSION) < 0 || fsync(fd))
		return error_errno("cannot write in %s", folder->settings.path);
	return NULL;
}

static struct error *protect_all(struct folder_survey *survey)
{
	const struct journal_folder *folder = survey->folder;
	const char *path = folder->settings.path;
	AUTO_CLOSE int symbols = -1;

	mkdirat(folder->dir, JOURNAL_SYMBOLS, 0700);
	symbols = openat(folder->dir, JOURNAL_SYMBOLS, O_RDONLY | O_DIRECTORY | OPEN_OWN);
	if (symbols < 0 || protect(folder, symbols, true))
		return error_errno("cannot make %s/" JOURNAL_SYMBOLS, path);
	survey->symbols = symbols;
	return folder_for_each(folder->dir, path, protect_segment, survey) ?:
		       folder_for_each(symbols, path, protect_object, survey);
}

static struct error *refuse_folder(const char *path)
{
	if (errno == ENOTDIR)
		return error_new(ENOTDIR, "%s: is not a folder; with --journal, -o names one",
				 path);
	if (errno == EACCES)
		return error_new(
			EACCES,
			"%s: you may not write there; run as root, or give -o another folder",
			path);
	return error_errno("cannot write in %s", path);
}

struct error *journal_folder_open(struct journal_folder *folder)
{
	struct folder_survey survey = { .folder = folder };
	const char *path = folder->settings.path;
	struct error *err;

	if (mkdir(path, 0700) && errno != EEXIST)
		return refuse_folder(path);
	folder->dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->dir < 0 || faccessat(folder->dir, ".", W_OK, AT_EACCESS))
		return refuse_folder(path);
	err = folder_for_each(folder->dir, path, note_other, &survey);
	err = err ?: check_owner(folder, survey.has_others);
	err = err ?: lock_byte(folder, RECORDER_BYTE, F_OFD_SETLK);
	if (!err && !survey.has_others && protect(folder, folder->dir, true))
		err = error_errno("cannot make %s private", path);
	return err ?: make_mark(folder) ?: protect_all(&survey);
}

void journal_folder_close(struct journal_folder *folder)
{
	close_fd(&folder->lock);
	close_fd(&folder->dir);
}

bool journal_folder_admits_group(const struct journal_folder *folder)
{
	struct stat st;

	return folder->settings.group == NO_GROUP || fstat(folder->dir, &st) ||
	       (st.st_mode >> (st.st_gid == folder->settings.group ? 3 : 0) & 05) == 05;
}

struct error *journal_folder_take(struct journal_folder *folder, int *mark)
{
	struct error *err = lock_byte(folder, WRITER_BYTE, F_OFD_SETLKW);

	if (err)
		return err;
	unlinkat(folder->dir, JOURNAL_TEMPORARY, 0);
	*mark = openat(folder->dir, JOURNAL_MARK, O_WRONLY | OPEN_OWN);
	file_mark_being_written(*mark);
	return NULL;
}
