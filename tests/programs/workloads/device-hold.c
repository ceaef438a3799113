// SPDX-License-Identifier: GPL-2.0-or-later
/* Holding mapped files and roots. Each scenario works in a tmpfs over the current directory. */
#include <limits.h>
#include <sys/file.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/sendfile.h>

#include "device-stream.h"

static void enter_scratch(void)
{
	char here[PATH_MAX];

	CHECK(getcwd(here, sizeof(here)) != NULL);
	EQUAL(unshare(CLONE_NEWNS), 0);
	EQUAL(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), 0);
	EQUAL(mount("none", here, "tmpfs", 0, NULL), 0);
	EQUAL(chdir(here), 0);
}

static void mount_tmpfs(const char *path)
{
	EQUAL(mkdir(path, 0755), 0);
	EQUAL(mount("none", path, "tmpfs", 0, NULL), 0);
}

static struct nsd_mapped map_once(struct stream *stream, const char *path)
{
	munmap(map_code(path), PAGE);
	return *AS(nsd_mapped, expect_record(stream, NSD_MAPPED));
}

static int open_held(const struct stream *stream, uint64_t id, uint32_t flags)
{
	return request(stream->fd, OPEN, nsd_held_args, .id = id, .flags = flags);
}

static int release(const struct stream *stream, uint64_t id)
{
	return request(stream->fd, RELEASE, nsd_held_args, .id = id);
}

static int reopen(int path_fd)
{
	char path[64];

	CHECK(path_fd >= 0 && fcntl(path_fd, F_GETFL) & O_PATH && fcntl(path_fd, F_GETFD));
	CHECK(snprintf(path, sizeof(path), "/proc/self/fd/%d", path_fd) > 0);
	return open(path, O_RDONLY);
}

static void expect_text(int fd, const char *text)
{
	char got[64] = "";

	EQUAL(read(fd, got, sizeof(got) - 1), strlen(text));
	CHECK(!strcmp(got, text));
	close(fd);
}

static void wait_for_no_holds(const struct stream *stream)
{
	for (int waited = 0; stats_of(stream->fd).holds; waited += 10) {
		CHECK(waited < PATIENCE_MS);
		usleep(10000);
	}
}

static void file(void)
{
	struct stream *stream;
	const struct nsd_mapped *mapped;
	struct nsd_mapped first, again;
	char path[PATH_MAX];
	struct stat status;
	void *at;

	enter_scratch();
	stream = hold((struct nsd_hold_args){ .latency_ms = NSD_LATENCY_MS_MAX });
	write_file("a", "first");
	CHECK(realpath("a", path) && !stat("a", &status));
	at = map_code("a");
	CHECK(is_readable(stream->fd, 0));
	mapped = expect_record(stream, NSD_MAPPED);
	CHECK(mapped->pid == 1 && mapped->start == (uintptr_t)at && mapped->length == PAGE);
	CHECK(mapped->device == status.st_dev && mapped->inode == status.st_ino);
	CHECK(mapped->file_size == 5 && mapped->nlink == 1 && !mapped->root_id);
	EQUAL(mapped->mtime, status.st_mtim.tv_sec * 1000000000LL + status.st_mtim.tv_nsec);
	EQUAL(mapped->flags, NSD_HOLD_NEW_FILE | NSD_HOLD_OWN_ROOT);
	CHECK(!strcmp(bytes_of(mapped, mapped->path), path));
	first = *mapped;
	munmap(at, PAGE);

	again = map_once(stream, "a");
	CHECK(again.file_id == first.file_id && again.flags == NSD_HOLD_OWN_ROOT);
	write_file("b", "second");
	EQUAL(rename("b", "a"), 0);
	again = map_once(stream, "a");
	CHECK(again.file_id != first.file_id && again.flags & NSD_HOLD_NEW_FILE);

	expect_text(reopen(open_held(stream, first.file_id, 0)), "first");
	FAILS(open_held(stream, first.file_id, NSD_OPEN_MOUNT_NS), EINVAL);
	FAILS(open_held(stream, first.file_id, 2), EINVAL);
	FAILS(open_held(stream, 0, 0), ENOENT);
	EQUAL(release(stream, again.file_id), 0);
	FAILS(release(stream, again.file_id), ENOENT);
	FAILS(open_held(stream, again.file_id, 0), ENOENT);
	EQUAL(map_once(stream, "a").file_id, again.file_id);
	write_file("a", "rewritten in place");
	CHECK(map_once(stream, "a").flags & NSD_HOLD_NEW_FILE);
}

static void kinds(void)
{
	struct stream *stream = hold((struct nsd_hold_args){});
	int fd = memfd_create("jit", 0);
	const struct nsd_mapped *mapped;
	char *at;

	EQUAL(write(fd, "code", 4), 4);
	at = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);
	CHECK(mmap(NULL, PAGE, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
	CHECK(!next_record(stream));

	EQUAL(mprotect(at + PAGE, PAGE, PROT_READ | PROT_EXEC), 0);
	mapped = expect_record(stream, NSD_MAPPED);
	CHECK(mapped->start == (uintptr_t)at + PAGE && mapped->file_offset == PAGE);
	CHECK(!strcmp(bytes_of(mapped, mapped->path), "/memfd:jit (deleted)"));

	/* The hold does not keep the program's lock. */
	EQUAL(flock(fd, LOCK_EX), 0);
	munmap(at, 2 * PAGE);
	close(fd);
	fd = reopen(open_held(stream, mapped->file_id, 0));
	EQUAL(flock(fd, LOCK_EX | LOCK_NB), 0);
	expect_text(fd, "code");
}

static void run_container(void)
{
	EQUAL(unshare(CLONE_NEWNS | CLONE_NEWUTS), 0);
	EQUAL(sethostname("box", 3), 0);
	EQUAL(mount("none", "root", "overlay", 0, "lowerdir=image,upperdir=upper,workdir=work"), 0);
	mount_tmpfs("root/tmp");
	write_file("root/tmp/perf-1.map", "names");
	CHECK(!chroot("root") && !chdir("/"));
	execl("/app", "app", "nothing", "two words", NULL);
	CHECK(!"exec");
}

static off_t make_image(void)
{
	static const char *const folders[] = { "image", "upper", "work", "root" };
	int from = open("/proc/self/exe", O_RDONLY), to;
	struct stat status;

	for (size_t i = 0; i < COUNT(folders); i++)
		EQUAL(mkdir(folders[i], 0755), 0);
	to = open("image/app", O_WRONLY | O_CREAT, 0755);
	EQUAL(fstat(from, &status), 0);
	EQUAL(sendfile(to, from, NULL, status.st_size), status.st_size);
	close(from);
	close(to);
	return status.st_size;
}

static void check_program(const struct nsd_program *program, uint64_t root_id)
{
	static const char argv[] = "app\0nothing\0two words";
	char line[PATH_MAX], wanted[PATH_MAX];
	FILE *cgroups = fopen("/proc/self/cgroup", "r");

	EQUAL(program->root_id, root_id);
	CHECK(program->argv.size == sizeof(argv) &&
	      !memcmp(bytes_of(program, program->argv), argv, sizeof(argv)));
	CHECK(!strcmp(bytes_of(program, program->hostname), "box"));
	CHECK(snprintf(wanted, sizeof(wanted), "0::%s\n",
		       (const char *)bytes_of(program, program->cgroup)) > 0);
	do
		CHECK(fgets(line, sizeof(line), cgroups) != NULL);
	while (strcmp(line, wanted) != 0);
}

static void container(void)
{
	struct nsd_mapped mapped;
	struct stream *stream;
	void *held, *own;
	int root, ns;
	off_t size;

	enter_scratch();
	size = make_image();
	own = mmap(NULL, size, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0);
	stream = hold((struct nsd_hold_args){});
	in_child(run_container);
	EQUAL(unlink("image/app"), 0);

	mapped = *AS(nsd_mapped, expect_record(stream, NSD_MAPPED));
	EQUAL(mapped.flags, NSD_HOLD_NEW_FILE | NSD_HOLD_NEW_ROOT);
	check_program(expect_record(stream, NSD_PROGRAM), mapped.root_id);
	held = mmap(NULL, size, PROT_READ, MAP_PRIVATE,
		    reopen(open_held(stream, mapped.file_id, 0)), 0);
	root = open_held(stream, mapped.root_id, 0);
	expect_text(openat(root, "tmp/perf-1.map", O_RDONLY), "names");
	ns = open_held(stream, mapped.root_id, NSD_OPEN_MOUNT_NS);
	CHECK(held != MAP_FAILED && own != MAP_FAILED && !memcmp(held, own, size));
	if (amount) {
		FAILS(ns, EOPNOTSUPP);
		return;
	}
	stream_close(stream);
	expect_text(openat(root, "tmp/perf-1.map", O_RDONLY), "names");
	EQUAL(setns(ns, CLONE_NEWNS), 0);
}

static void run_with_long_argv(void)
{
	static char argument[3 * PAGE];

	memset(argument, 'x', sizeof(argument) - 1);
	execl("/proc/self/exe", "app", "nothing", argument, NULL);
}

static void run_in_own_mounts(void)
{
	EQUAL(unshare(CLONE_NEWNS), 0);
	execl("/proc/self/exe", "app", "nothing", NULL);
}

static void options(void)
{
	struct stream *stream = hold((struct nsd_hold_args){ .buffer_size = NSD_BUFFER_MIN });
	const struct nsd_program *program;

	in_child(run_with_long_argv);
	expect_record(stream, NSD_MAPPED);
	program = expect_record(stream, NSD_PROGRAM);
	CHECK(program->argv.size == 4096 && program->flags & NSD_HOLD_CUT);

	stream = hold((struct nsd_hold_args){ .flags = NSD_HOLD_NO_ROOTS | NSD_HOLD_NO_PROGRAMS });
	in_child(run_in_own_mounts);
	EQUAL(AS(nsd_mapped, expect_record(stream, NSD_MAPPED))->flags, NSD_HOLD_NEW_FILE);
	CHECK(!next_record(stream));

	stream = hold((struct nsd_hold_args){ .flags = NSD_HOLD_NO_ROOTS | NSD_HOLD_NO_FILES });
	in_child(run_in_own_mounts);
	program = expect_record(stream, NSD_PROGRAM);
	CHECK(program->argv.size == sizeof("app\0nothing") && !program->root_id);
	CHECK(!next_record(stream));
}

static void caps(void)
{
	struct nsd_mapped first, refused;
	struct stream *stream;

	enter_scratch();
	mount_tmpfs("disk");
	write_file("disk/a", "a");
	write_file("disk/b", "b");

	stream = hold((struct nsd_hold_args){ .max_holds = 1 });
	first = map_once(stream, "disk/a");
	refused = map_once(stream, "disk/b");
	CHECK(!refused.file_id && refused.flags & NSD_HOLD_REFUSED);
	EQUAL(stats_of(stream->fd).holds_refused, 1);
	EQUAL(release(stream, first.file_id), 0);
	CHECK(map_once(stream, "disk/b").flags & NSD_HOLD_NEW_FILE);
	FAILS(umount("disk"), EBUSY);
	stream_close(stream);

	stream = hold((struct nsd_hold_args){ .timeout_ms = 20 });
	first = map_once(stream, "disk/a");
	wait_for_no_holds(stream);
	EQUAL(stats_of(stream->fd).holds_expired, 1);
	FAILS(open_held(stream, first.file_id, 0), ENOENT);
	CHECK(map_once(stream, "disk/a").flags & NSD_HOLD_NEW_FILE);
	stream_close(stream);
	EQUAL(umount("disk"), 0);
}

/* A hold whose record was lost must not pass for one that the reader knows of. */
static void loss(void)
{
	struct stream *stream;

	enter_scratch();
	write_file("a", "a");
	write_file("b", "b");
	stream = hold((struct nsd_hold_args){ .buffer_size = NSD_BUFFER_MIN });
	for (int i = 0; i < 200; i++)
		munmap(map_code("a"), PAGE);
	munmap(map_code("b"), PAGE);
	drain(stream);
	CHECK(stream->lost && stream->delivered + stream->lost == 201);
	CHECK(map_once(stream, "b").flags & NSD_HOLD_NEW_FILE);
}

/* The reader gets another chance at a file that it did not get. */
static void chances(void)
{
	struct rlimit none = { 0, 1024 }, some = { 1024, 1024 };
	struct nsd_mapped first;
	struct stream *stream;

	enter_scratch();
	write_file("a", "a");
	stream = hold((struct nsd_hold_args){ .timeout_ms = 1000 });
	first = map_once(stream, "a");
	EQUAL(setrlimit(RLIMIT_NOFILE, &none), 0);
	CHECK(open_held(stream, first.file_id, 0) < 0);
	EQUAL(setrlimit(RLIMIT_NOFILE, &some), 0);
	wait_for_no_holds(stream);
	FAILS(request(stream->fd, RENEW, nsd_held_args, .id = first.file_id), ENOENT);
	CHECK(map_once(stream, "a").flags & NSD_HOLD_NEW_FILE);
	stream_close(stream);

	stream = hold((struct nsd_hold_args){});
	first = map_once(stream, "a");
	close(open_held(stream, first.file_id, 0));
	EQUAL(request(stream->fd, RENEW, nsd_held_args, .id = first.file_id), 0);
	EQUAL(request(stream->fd, RELEASE, nsd_held_args, .id = first.file_id,
		      .flags = NSD_RELEASE_FORGET),
	      0);
	first = map_once(stream, "a");
	CHECK(first.flags & NSD_HOLD_NEW_FILE);

	EQUAL(request(stream->fd, RELEASE, nsd_held_args, .id = first.file_id), 0);
	CHECK(!(map_once(stream, "a").flags & NSD_HOLD_NEW_FILE));
	EQUAL(request(stream->fd, RELEASE, nsd_held_args, .id = first.file_id,
		      .flags = NSD_RELEASE_FORGET),
	      -1);
	EQUAL(errno, ENOENT);
	CHECK(map_once(stream, "a").flags & NSD_HOLD_NEW_FILE);
}

static void run_with_mounts(void)
{
	EQUAL(unshare(CLONE_NEWNS), 0);
	mount_tmpfs("image/tmp");
	mount_tmpfs("image/usr");
	write_file("image/tmp/perf-1.map", "names");
	write_file("image/usr/debug", "debug");
	CHECK(!chroot("image") && !chdir("/"));
	execl("/app", "app", "jit", NULL);
}

static void jit(void)
{
	CHECK(mmap(NULL, PAGE, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
}

static void narrow(void)
{
	struct nsd_mapped mapped, again, last;
	struct stream *stream;

	enter_scratch();
	make_image();
	write_file("image/beside", "beside");
	stream = hold((struct nsd_hold_args){ .flags = NSD_HOLD_NARROW });
	in_child(run_with_mounts);
	mapped = *AS(nsd_mapped, expect_record(stream, NSD_MAPPED));
	CHECK(mapped.flags == NSD_HOLD_NEW_FILE && !mapped.root_id);
	EQUAL(AS(nsd_program, expect_record(stream, NSD_PROGRAM))->root_id, 0);
	again = *AS(nsd_mapped, expect_record(stream, NSD_MAPPED));
	CHECK(again.flags == NSD_HOLD_AT_EXIT && again.file_id == mapped.file_id);
	last = *AS(nsd_mapped, expect_record(stream, NSD_MAPPED));
	CHECK(last.flags == (NSD_HOLD_AT_EXIT | NSD_HOLD_NEW_ROOT) && !last.inode);
	EQUAL(stats_of(stream->fd).holds, 2);

	expect_text(openat(open_held(stream, mapped.file_id, NSD_OPEN_MOUNT(NSD_MOUNT_USR)),
			   "debug", O_RDONLY),
		    "debug");
	expect_text(openat(open_held(stream, mapped.file_id, NSD_OPEN_PARENT), "beside", O_RDONLY),
		    "beside");
	expect_text(openat(open_held(stream, last.root_id, NSD_OPEN_MOUNT(NSD_MOUNT_TMP)),
			   "perf-1.map", O_RDONLY),
		    "names");
	FAILS(open_held(stream, mapped.file_id, NSD_OPEN_MOUNT(NSD_MOUNT_TMP)), ENOENT);
	FAILS(open_held(stream, mapped.file_id, NSD_OPEN_MOUNT(NSD_MOUNT_ROOT)), ENOENT);
	FAILS(open_held(stream, mapped.file_id, NSD_OPEN_MOUNT(NSD_MOUNTS)), EINVAL);
	FAILS(open_held(stream, mapped.file_id, NSD_OPEN_USER_NS), ENOENT);
	FAILS(open_held(stream, last.root_id, NSD_OPEN_MOUNT(NSD_MOUNT_USR)), ENOENT);
	FAILS(open_held(stream, last.root_id, NSD_OPEN_MOUNT_NS), EINVAL);
	FAILS(open_held(stream, last.root_id, 0), ENOENT);
}

static void switched_off(void)
{
	struct nsd_info info = { .size = sizeof(info) };
	int fd = open_device();

	EQUAL(ioctl(fd, NSD_IOC_INFO, &info), 0);
	CHECK(!(info.flags & NSD_INFO_CAN_HOLD));
	FAILS(request(fd, HOLD, nsd_hold_args), EOPNOTSUPP);
	EQUAL(request(fd, DUMP, nsd_dump_args), 0);
}

/* A mount on top of another adds nothing to a path's length. */
static void stacked_mounts(void)
{
	struct nsd_mapped mapped;
	struct stream *stream;

	enter_scratch();
	stream = hold((struct nsd_hold_args){ 0 });
	EQUAL(mkdir("stack", 0755), 0);
	write_file("stack/a", "code");
	for (int count = 1; count <= 130; count++) {
		EQUAL(mount("stack", "stack", NULL, MS_BIND, NULL), 0);
		if (count != 100 && count != 130)
			continue;
		mapped = map_once(stream, "stack/a");
		EQUAL(!mapped.path.size, count == 130);
		EQUAL(!!(mapped.flags & NSD_HOLD_CUT), count == 130);
	}
	expect_text(reopen(open_held(stream, mapped.file_id, 0)), "code");
}

int main(int argc, char **argv)
{
	static const struct scenario all[] = {
		{ "nothing", do_nothing, false }, { "file", file, true },
		{ "kinds", kinds, true },	  { "stacked-mounts", stacked_mounts, true },
		{ "container", container, true }, { "options", options, true },
		{ "caps", caps, true },		  { "chances", chances, true },
		{ "narrow", narrow, true },	  { "jit", jit, false },
		{ "loss", loss, true },		  { "switched-off", switched_off, false },
	};

	return run_scenario(all, COUNT(all), argc, argv);
}
