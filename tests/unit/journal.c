// SPDX-License-Identifier: GPL-2.0-or-later
/* What takes a step between two calls to see: a journal's size, and a reader's race with removal. */
#include <ftw.h>
#include <string.h>

#include "journal/reader.h"
#include "lib/check.h"
#include "lib/world_code.h"
#include "record/consumer.h"
#include "record/journal/writer.h"

struct scene {
	char path[64];
	struct journal_folder folder;
	struct journal_writer *writer;
	struct world world;
	size_t fed;
};

static u64 disk_used;

/* No power is cut here, and waiting for the disk would take most of the time. */
int fdatasync(int fildes)
{
	return fildes < 0 ? -1 : 0;
}

static void tell(const char *note)
{
	fail_msg("%s", note);
}

static int add_size(const char *path, const struct stat *st, int type, struct FTW *where)
{
	disk_used += (u64)st->st_blocks * 512;
	return 0;
}

static int remove_file(const char *path, const struct stat *st, int type, struct FTW *where)
{
	return remove(path);
}

static void begin(struct scene *scene, u64 segment_length, u64 max_size)
{
	*scene = (struct scene){ .path = "/tmp/nsdump-test-XXXXXX", .folder = JOURNAL_FOLDER_NONE };
	must(mkdtemp(scene->path));
	scene->folder.settings = (struct journal_settings){ .path = scene->path,
							    .keep = TIME_MAX,
							    .segment_length = segment_length,
							    .max_size = max_size,
							    .group = NO_GROUP };
	must_succeed(journal_folder_open(&scene->folder));
	must_succeed(journal_writer_create(&scene->folder, tell, &scene->writer));
	world_init_recording(&scene->world, 100 * NSEC_PER_SEC, 0);
	world_dump(&scene->world);
}

static void feed(struct scene *scene)
{
	const struct nsd_header *rec;

	while ((rec = world_next(&scene->world, &scene->fed)))
		must_succeed(journal_writer_add(scene->writer, (struct nsd_header *)rec));
	must_succeed(journal_writer_sync(scene->writer));
}

static void end(struct scene *scene)
{
	journal_writer_destroy(scene->writer);
	journal_folder_close(&scene->folder);
	world_deinit(&scene->world);
	must(!nftw(scene->path, remove_file, 4, FTW_DEPTH | FTW_PHYS));
}

static void read_all(struct source *source, struct model **model, u64 *file_bytes)
{
	const struct nsd_header *rec;

	must_succeed(model_create(model));
	for (must_succeed(source_read(source, &rec)); rec;
	     must_succeed(source_read(source, &rec))) {
		must_succeed(model_apply(*model, rec));
		if (rec->id == NSD_FILE_DATA)
			*file_bytes += record_as(rec, nsd_file_data)->data.size;
	}
	source_destroy(source);
}

static void forget_file(struct world *world, u64 id)
{
	struct file_forgotten rec = { .header = { .id = RECORD_FILE_FORGOTTEN,
						  .fixed_size = sizeof(rec),
						  .size = sizeof(rec),
						  .timestamp = world->now },
				      .file_id = id };

	buf_add(&world->records, &rec, sizeof(rec));
}

static void the_folder_never_exceeds_its_limit(void **state)
{
	const u64 limit = 512 << 10;
	u64 seed = 1, most = 0, chain[400];
	struct scene scene;
	char name[32];

	begin(&scene, 60 * NSEC_PER_SEC, limit);
	for (u64 step = 1; step < 300; step++) {
		struct world *world = &scene.world;

		world->now += 3 * NSEC_PER_SEC;
		snprintf(name, sizeof(name), "file%llu", step);
		world_map(world, world->tasks.at[0],
			  (struct nsd_map){ .length = 1ULL << 32, .file_id = step }, name);
		world_symbols(world, step, name, 1 + random_below(&seed, 1000));
		forget_file(world, step);
		for (size_t i = 0; i < ARRAY_SIZE(chain); i++)
			chain[i] = random_below(&seed, UINT32_MAX);
		world_chain(world, world->tasks.at[0], chain, ARRAY_SIZE(chain), 0);
		feed(&scene);
		disk_used = 0;
		must(!nftw(scene.path, add_size, 4, FTW_PHYS));
		most = max(most, disk_used);
	}
	assert_in_range(most, limit / 2, limit);
	end(&scene);
}

static void segments_that_go_after_the_listing_cost_only_themselves(void **state)
{
	CLEANUP(catalog_deinit) struct catalog catalog = { 0 };
	char name[SEGMENT_NAME_MAX];
	struct source *source;
	struct scene scene;
	struct model *model;
	u64 bytes = 0;

	begin(&scene, NSEC_PER_SEC, 1 << 30);
	for (int i = 0; i < 50; i++) {
		scene.world.now += NSEC_PER_SEC / 10;
		world_samples(&scene.world, 1, 1, 1);
	}
	feed(&scene);
	must_succeed(catalog_open(&catalog, scene.path));
	must_succeed(journal_reader_create(&catalog, JOURNAL_WHOLE, &source));
	for (size_t i = 0; i <= 2; i += 2) {
		segment_name(&catalog.segments.at[i], name);
		must(!unlinkat(catalog.dir, name, 0));
	}
	read_all(source, &model, &bytes);
	assert_int_equal(model->info.samples, 30);
	assert_int_equal(model->info.unmatched_samples, 0);
	assert_int_equal(model->info.damaged_bytes, 2);
	assert_int_equal(model_unrecorded(model, 0, TIME_MAX), 2 * NSEC_PER_SEC);
	assert_string_equal(model->info.hostname, "make-believe");
	model_destroy(model);
	end(&scene);
}

/* At whichever moment the writer tidies up. */
static void the_last_lines_of_a_jit_map_are_kept_after_an_exec(void **state)
{
	struct source *source;
	struct scene scene;
	struct model *model;
	u64 bytes = 0;

	begin(&scene, 600 * NSEC_PER_SEC, 1 << 30);
	for (u64 id = 1; id <= 12; id++) {
		struct nsd_file file = { .file_id = id, .kind = NSD_FILE_JIT_MAP };
		struct world *world = &scene.world;

		world_map(world, world->tasks.at[0], (struct nsd_map){ .length = 9, .jit_id = id },
			  "//anon");
		world_file(world, &file, "", "0 1 a\n", 6);
		for (int second = 0; second < 31; second++) {
			world->now += NSEC_PER_SEC;
			world_samples(world, 0, 0, 1);
			if (second == 28)
				world_exec(world, world->tasks.at[0], "next", "");
		}
		world_file(world, &file, "", "1 1 b\n", 6);
	}
	feed(&scene);
	must_succeed(journal_or_capture_open(scene.path, &source));
	read_all(source, &model, &bytes);
	assert_int_equal(bytes, 12 * 12);
	model_destroy(model);
	end(&scene);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_folder_never_exceeds_its_limit),
		cmocka_unit_test(segments_that_go_after_the_listing_cost_only_themselves),
		cmocka_unit_test(the_last_lines_of_a_jit_map_are_kept_after_an_exec),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
