// SPDX-License-Identifier: GPL-2.0-or-later
#include "stacks/python/walker.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <sys/socket.h>

#include <bpf/bpf.h>

#include "base/proc_file.h"
#include "ebpf/object.h"

#define RING_PER_CPU ((size_t)1 << 20)
#define RING_MIN ((size_t)2 << 20)
#define RING_MAX ((size_t)32 << 20)
#define LOADER_EXIT_MS 100

static const unsigned char program_bytes[] = {
#include "stacks/python/walker.bpf.inc"
};

static const char *const map_names[WALKER_PROGRAM] = {
	[WALKER_SETTINGS] = "settings",
	[WALKER_FILES] = "files",
	[WALKER_PROCESSES] = "processes",
	[WALKER_RECORDS] = "records",
};

static u32 ring_size(void)
{
	size_t size = RING_MIN;

	while (size < RING_MAX && size < RING_PER_CPU * (size_t)sysconf(_SC_NPROCESSORS_ONLN))
		size *= 2;
	return (u32)size;
}

static void choose_programs(struct bpf_object *object, int wait_program_type)
{
	struct bpf_program *wait = bpf_object__find_program_by_name(object, "python_wait");

	bpf_program__set_autoload(wait, wait_program_type);
	bpf_program__set_autoload(bpf_object__find_program_by_name(object, "python_sweep"),
				  wait_program_type);
	if (!wait_program_type)
		return;
	bpf_program__set_type(wait, (enum bpf_prog_type)wait_program_type);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "walks"), PYTHON_OCCASIONS);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "stacks"), PYTHON_OCCASIONS);
}

static size_t count_objects(const struct python_walker *walker)
{
	return walker->wait_program_type ? WALKER_OBJECTS : WALKER_WAIT_PROGRAM;
}

/* -1 if it cannot be had. A link lasts until the loader exits. */
static int find_object(struct bpf_object *object, enum walker_object which)
{
	static const char *const programs[] = { "python_sample", "python_wait", "python_sweep" };
	struct bpf_program *program;
	struct bpf_link *link;

	if (which < WALKER_PROGRAM)
		return bpf_object__find_map_fd_by_name(object, map_names[which]);
	program = bpf_object__find_program_by_name(object, programs[which - WALKER_PROGRAM]);
	if (which != WALKER_SWEEP_LINK)
		return bpf_program__fd(program);
	link = bpf_program__attach(program);
	return link ? bpf_link__fd(link) : -1;
}

static struct error *load(struct bpf_object **object, int wait_program_type)
{
	struct error *err =
		ebpf_check_user_reads() ?:
			ebpf_open("python", program_bytes, sizeof(program_bytes), object);

	if (err)
		return err;
	bpf_map__set_max_entries(bpf_object__find_map_by_name(*object, map_names[WALKER_RECORDS]),
				 ring_size());
	choose_programs(*object, wait_program_type);
	err = ebpf_load(*object);
	if (!err || err->code == EACCES || ebpf_kernel_version() >= EBPF_KERNEL(5, 17, 0))
		return err;
	error_free(err);
	return error_new(ENOTSUP, "reading them takes Linux 5.17 or newer");
}

/* Sends each descriptor in turn, or else the text of an error. */
static void run_loader(void *data)
{
	const struct python_walker *walker = data;
	struct bpf_object *object = NULL;
	struct error *err = load(&object, walker->wait_program_type);

	if (err)
		child_send(CHILD_SOCKET, err->message, strlen(err->message), NULL, 0);
	for (size_t i = 0; !err && i < count_objects(walker); i++) {
		int fd = find_object(object, (enum walker_object)i);

		child_send(CHILD_SOCKET, "", 1, &fd, 1);
	}
	error_free(err);
	bpf_object__close(object);
}

struct error *python_walker_begin_loading(struct python_walker *walker, int wait_program_type)
{
	walker->wait_program_type = wait_program_type;
	return child_start(&walker->loader, &(struct child_options){ .name = "nsdump-bpf",
								     .socket_type = SOCK_SEQPACKET,
								     .run = run_loader,
								     .data = walker });
}

static int take_record(void *context, void *data, size_t size)
{
	struct slice record = { .at = data, .len = size };
	struct python_walker *walker = context;

	walker->fetched += size;
	if (*(const u32 *)data == PYTHON_RECORD_CODE)
		python_codes_add(&walker->codes, record);
	else
		python_stacks_add(&walker->stacks, record);
	return 0;
}

static struct error *finish_loading(struct python_walker *walker)
{
	struct error *err;

	if (walker->received < count_objects(walker))
		return error_new(EIO, "the process that loads the BPF program has died");
	err = python_walker_reseed(walker);
	if (err)
		return err;
	walker->records = ring_buffer__new(walker->fds[WALKER_RECORDS], take_record, walker, NULL);
	return walker->records ? NULL : error_errno("cannot map a BPF buffer");
}

struct error *python_walker_receive(struct python_walker *walker)
{
	struct pollfd readable = { .fd = walker->loader.socket, .events = POLLIN };

	while (poll(&readable, 1, 0) > 0) {
		int fds[CHILD_MAX_FDS] = { -1 };
		char text[256];
		ssize_t size = child_receive(readable.fd, text, sizeof(text), fds);

		if (size > 0 && fds[0] >= 0 && walker->received < WALKER_OBJECTS) {
			walker->fds[walker->received++] = fds[0];
			continue;
		}
		/* Its socket closes as it exits, so this is no long wait. */
		child_stop(&walker->loader, LOADER_EXIT_MS);
		return size > 0 ? error_new(EIO, "%.*s", (int)size, text) : finish_loading(walker);
	}
	return NULL;
}

void python_walker_deinit(struct python_walker *walker)
{
	child_stop(&walker->loader, LOADER_EXIT_MS);
	ring_buffer__free(walker->records);
	for (size_t i = 0; i < walker->received; i++)
		close(walker->fds[i]);
	python_codes_deinit(&walker->codes);
	python_stacks_deinit(&walker->stacks);
}

void python_walker_add_file(struct python_walker *walker, const struct python_build *build)
{
	bpf_map_update_elem(walker->fds[WALKER_FILES], &build->file_size, &build->interpreter,
			    BPF_ANY);
}

void python_walker_add_process(struct python_walker *walker, s32 pid,
			       const struct python_interpreter *interpreter)
{
	bpf_map_update_elem(walker->fds[WALKER_PROCESSES], &pid, interpreter, BPF_ANY);
}

/* The seed is secret, or one container could choose names that pass for another's. */
struct error *python_walker_reseed(struct python_walker *walker)
{
	struct python_settings settings = { .pid_ns = proc_ns_inum(AT_FDCWD, "/proc/self/ns/pid"),
					    .page_size = (u32)getpagesize() };

	if (getrandom(&settings.seed, sizeof(settings.seed), GRND_INSECURE) < 0 ||
	    bpf_map_update_elem(walker->fds[WALKER_SETTINGS], &(u32){ 0 }, &settings, BPF_ANY))
		return error_errno("cannot set up the BPF program");
	return NULL;
}

bool python_walker_fetch(struct python_walker *walker)
{
	walker->fetched = 0;
	ring_buffer__consume(walker->records);
	return walker->fetched > RING_MIN / 8;
}
