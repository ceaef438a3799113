// SPDX-License-Identifier: GPL-2.0-or-later
/* Modules of other releases, played by stand-ins for open() and ioctl(). */
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "live/module/device.h"
#include "live/live.h"

#include <cmocka.h>

static struct nsd_info module;
static struct buf stream;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...)
{
	int fd;

	if (strcmp(path, NSD_DEVICE_PATH) != 0)
		return openat(AT_FDCWD, path, flags, 0600);
	fd = memfd_create("device", MFD_CLOEXEC);
	assert_int_equal(pwrite(fd, buf_str(&stream), stream.len, 0), stream.len);
	return fd;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;

	va_start(args, request);
	if (request == NSD_IOC_INFO)
		*va_arg(args, struct nsd_info *) = module;
	va_end(args);
	return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void assert_refused(u32 oldest, u32 newest, const char *cure)
{
	struct live_options options = { .source = &module_source };
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct error *err;

	module = (struct nsd_info){ .abi_oldest = oldest, .abi_version = newest, .version = "9.9" };
	err = live_open(&options, &source);
	assert_non_null(err);
	assert_int_equal(err->code, EPROTO);
	assert_non_null(strstr(err->message, "ABI mismatch: the loaded module (9.9)"));
	assert_non_null(strstr(err->message, cure));
	error_free(err);

	options.source = NULL;
	setenv("NSDUMP_NO_BPF", "1", true);
	assert_null(live_open(&options, &source));
	assert_null(source_read(source, &rec));
	assert_int_equal(record_as(rec, nsd_stream_start)->source, NSD_SOURCE_PROCFS);
	assert_null(source_read(source, &rec));
	assert_int_equal(rec->id, NSD_NOTE);
	assert_non_null(strstr(record_text(rec, record_as(rec, nsd_note)->text), cure));
}

static void another_abi_is_refused_with_its_cure(void **unused)
{
	assert_refused(0, NSD_ABI_VERSION - 1, "load the module of this release");
	assert_refused(NSD_ABI_VERSION + 1, NSD_ABI_VERSION + 1, "install the tools");
}

static void a_short_record_is_widened_and_a_cut_dump_is_an_error(void **unused)
{
	struct nsd_header bare = { NSD_DUMP_START, sizeof(bare), sizeof(bare) };
	struct live_options options = { .source = &module_source };
	CLEANUP(source_cleanup) struct source *source = NULL;
	const struct nsd_header *rec;
	struct error *err;

	module = (struct nsd_info){ .abi_oldest = 1, .abi_version = NSD_ABI_VERSION + 1 };
	buf_add(&stream, &bare, sizeof(bare));
	assert_null(live_open(&options, &source));
	assert_null(source_read(source, &rec));
	assert_null(source_read(source, &rec));
	assert_int_equal(rec->id, NSD_DUMP_START);
	assert_int_equal(rec->fixed_size, sizeof(struct nsd_dump_start));
	err = source_read(source, &rec);
	assert_non_null(err);
	assert_non_null(strstr(err->message, "in the middle of a statedump"));
	error_free(err);
	buf_deinit(&stream);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(another_abi_is_refused_with_its_cure),
		cmocka_unit_test(a_short_record_is_widened_and_a_cut_dump_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
