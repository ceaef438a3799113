// SPDX-License-Identifier: GPL-2.0-or-later
/* Sums that follow each other on one symbolizer, while the stream goes on. */
#include <fcntl.h>
#include <link.h>
#include <string.h>

#include "lib/check.h"
#include "lib/world.h"
#include "profile/profile.h"
#include "profile/symbolizer.h"

#define PID 1
#define PROGRAM_ID 1
#define JIT_ID 2
#define JIT_START 0x1000
#define KERNEL_START 0xffffffff81000000
#define PIECE 4096

struct fixture {
	struct world world;
	size_t applied;
	struct model *model;
	struct symbol_options options;
	struct symbolizer *symbolizer;
	struct buf text;
};

static void end_record(struct fixture *f, size_t at, const void *fixed)
{
	must(record_end(&f->world.records, at, fixed, ++f->world.now));
}

static void put_map(struct fixture *f, struct nsd_map map, const char *path)
{
	size_t at = record_begin(&f->world.records, NSD_MAP);

	map.pid = PID;
	map.path = record_add_text(&f->world.records, at, path);
	end_record(f, at, &map);
}

/* The sampled program is this one, which comes first. */
static int map_program(struct dl_phdr_info *info, size_t size, void *f)
{
	for (const ElfW(Phdr) *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++)
		if (at->p_type == PT_LOAD && (at->p_flags & PF_X))
			put_map(f,
				(struct nsd_map){ .start = info->dlpi_addr + at->p_vaddr,
						  .length = at->p_memsz,
						  .file_offset = at->p_offset,
						  .file_id = PROGRAM_ID },
				"/nonexistent/app");
	return 1;
}

static void put_data(struct fixture *f, u64 id, u64 offset, const char *data, size_t size)
{
	for (size_t done = 0; done < size; done += PIECE) {
		struct nsd_file_data piece = { .file_id = id, .offset = offset + done };
		size_t at = record_begin(&f->world.records, NSD_FILE_DATA);

		piece.data = record_add_bytes(&f->world.records, at, data + done,
					      min(size - done, (size_t)PIECE));
		end_record(f, at, &piece);
	}
}

static void put_program(struct fixture *f)
{
	struct extract_job job = { .fd = open("/proc/self/exe", O_RDONLY | O_CLOEXEC),
				   .root_fd = -1,
				   .path = "/nonexistent/app" };
	struct nsd_file file = { .file_id = PROGRAM_ID, .kind = NSD_FILE_ELF };
	struct extract_result result = { 0 };
	struct extractor *extractor;

	must(job.fd >= 0);
	must_succeed(extractor_create(0, &extractor));
	must_succeed(extractor_run(extractor, &job, &result));
	put_data(f, PROGRAM_ID, 0, result.blob.data, result.blob.len);
	file.data_size = result.blob.len;
	must(record_put(&f->world.records, NSD_FILE, &file, ++f->world.now));
	buf_deinit(&result.blob);
	extractor_destroy(extractor);
	close(job.fd);
}

static void put_kernel_symbol(struct fixture *f, const char *name)
{
	struct nsd_kernel_symbol symbol = { .start = KERNEL_START,
					    .length = 16,
					    .since = f->world.now + 1 };
	size_t at = record_begin(&f->world.records, NSD_KERNEL_SYMBOL);

	symbol.name = record_add_text(&f->world.records, at, name);
	end_record(f, at, &symbol);
}

static void put_sample(struct fixture *f, u16 event, u64 period, u64 address)
{
	struct nsd_sample sample = { .tid = PID,
				     .pid = PID,
				     .period = period,
				     .number = event,
				     .nr_kernel = address == KERNEL_START };
	size_t at = record_begin(&f->world.records, NSD_SAMPLE);

	sample.chain = record_add_bytes(&f->world.records, at, &address, sizeof(address));
	end_record(f, at, &sample);
}

/* Sums the records that are new. Gives "EVENT FUNCTION SAMPLES WEIGHT;" for each stack. */
static const char *next_sum(struct fixture *f, size_t nr_frames)
{
	const struct nsd_header *rec;
	struct profile *profile;
	struct scope scope;

	must_succeed(profile_create(f->symbolizer, false, &profile));
	while ((rec = world_next(&f->world, &f->applied))) {
		const struct task_state *state = NULL;

		if (rec->id == NSD_SAMPLE)
			must_succeed(
				model_apply_sample(f->model, record_as(rec, nsd_sample), &state));
		else
			must_succeed(model_apply(f->model, rec));
		must_succeed(symbolizer_feed(f->symbolizer, rec));
		must_succeed(profile_feed(profile, f->model, rec, state));
	}
	must_succeed(scope_resolve(f->model, NULL, TIME_ANY, &scope));
	must_succeed(profile_finish(profile, f->model, &scope));
	assert_int_equal(profile->frames.len, nr_frames);
	buf_deinit(&f->text);
	vec_for_each(stack, &profile->stacks)
		buf_printf(&f->text, "%u %s %llu %llu;", stack->event,
			   profile->frames.at[stack->frames[0]].function, stack->samples,
			   stack->weight);
	profile_destroy(profile);
	return buf_str(&f->text);
}

static int set_up(void **state)
{
	struct fixture *f = calloc(1, sizeof(*f));

	must(f);
	world_init(&f->world, NSEC_PER_SEC, NSD_STREAM_FOLLOW);
	world_dump(&f->world);
	dl_iterate_phdr(map_program, f);
	must_succeed(model_create(&f->model));
	must_succeed(symbolizer_create(&f->options, &f->symbolizer));
	*state = f;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	symbolizer_destroy(f->symbolizer);
	model_destroy(f->model);
	world_deinit(&f->world);
	buf_deinit(&f->text);
	free(f);
	return 0;
}

static void a_sum_has_only_its_own_samples(void **state)
{
	struct fixture *f = *state;
	size_t addresses = 0;

	put_program(f);
	put_sample(f, 0, 10, (uintptr_t)set_up);
	put_sample(f, 0, 20, (uintptr_t)set_up);
	put_sample(f, 0, 5, (uintptr_t)tear_down);
	assert_string_equal(next_sum(f, 2), "0 set_up 2 30;0 tear_down 1 5;");
	put_sample(f, 0, 7, (uintptr_t)tear_down);
	put_sample(f, 0, 1, (uintptr_t)map_program);
	assert_string_equal(next_sum(f, 2), "0 tear_down 1 7;0 map_program 1 1;");
	assert_string_equal(next_sum(f, 0), "");
	vec_for_each(location, &f->symbolizer->locations)
		addresses += !location->is_mark;
	assert_int_equal(addresses, 3);
}

static void events_stay_apart(void **state)
{
	struct fixture *f = *state;

	put_program(f);
	for (u16 i = 0; i < 5; i++)
		put_sample(f, i % 2, i % 2 ? 1000 : 1, (uintptr_t)set_up);
	assert_string_equal(next_sum(f, 1), "0 set_up 3 3;1 set_up 2 2000;");
}

static void a_late_file_names_the_next_sum(void **state)
{
	struct fixture *f = *state;

	put_sample(f, 0, 1, (uintptr_t)set_up);
	assert_string_equal(next_sum(f, 1), "0 [unknown in app] 1 1;");
	put_program(f);
	put_sample(f, 0, 1, (uintptr_t)set_up);
	assert_string_equal(next_sum(f, 1), "0 set_up 1 1;");
}

static void a_jit_map_grows_between_sums(void **state)
{
	static const char first[] = "1000 10 early\n", second[] = "1010 10 late\n";
	struct fixture *f = *state;

	put_map(f, (struct nsd_map){ .start = JIT_START, .length = 4096, .jit_id = JIT_ID },
		"//anon");
	put_data(f, JIT_ID, 0, first, strlen(first));
	put_sample(f, 0, 1, JIT_START);
	assert_string_equal(next_sum(f, 1), "0 early 1 1;");
	put_data(f, JIT_ID, strlen(first), second, strlen(second));
	put_sample(f, 0, 1, JIT_START + 16);
	assert_string_equal(next_sum(f, 1), "0 late 1 1;");
}

static void kernel_code_is_named_for_the_time_of_each_sum(void **state)
{
	struct fixture *f = *state;

	put_kernel_symbol(f, "unloaded");
	put_sample(f, 0, 1, KERNEL_START);
	assert_string_equal(next_sum(f, 1), "0 unloaded 1 1;");
	put_kernel_symbol(f, "loaded");
	put_sample(f, 0, 1, KERNEL_START);
	assert_string_equal(next_sum(f, 1), "0 loaded 1 1;");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(a_sum_has_only_its_own_samples),
		TEST(events_stay_apart),
		TEST(a_late_file_names_the_next_sum),
		TEST(a_jit_map_grows_between_sums),
		TEST(kernel_code_is_named_for_the_time_of_each_sum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
