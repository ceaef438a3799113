// SPDX-License-Identifier: GPL-2.0-or-later
/* What belongs to one recording, and what outlasts it. */
#include "lib/check.h"
#include "record/files/mapped_files.h"

struct tally {
	struct consumer consumer;
	u64 room; /* for file data */
	u64 data;
	struct nsd_file last;
	u16 last_id;
};

static struct error *tally_add(struct consumer *consumer, const struct nsd_header *rec, bool *taken)
{
	struct tally *tally = container_of(consumer, struct tally, consumer);
	u64 size = rec->id == NSD_FILE_DATA ? record_as(rec, nsd_file_data)->data.size : 0;

	*taken = tally->data + size <= tally->room;
	tally->data += *taken ? size : 0;
	tally->last_id = rec->id;
	if (rec->id == NSD_FILE)
		tally->last = *record_as(rec, nsd_file);
	return NULL;
}

static const struct consumer_ops tally_ops = { .add = tally_add };

static void extract_all(struct pool *pool)
{
	struct pollfd fds[POOL_HELPERS];

	while (pool->unfinished[JOB_SPARE] || pool->unfinished[JOB_URGENT]) {
		pool_prepare(pool, fds);
		poll(fds, POOL_HELPERS, 100);
		pool_collect(pool, fds);
	}
}

static void a_second_recording_gets_the_symbols_under_its_own_id(void **state)
{
	struct tally first = { .consumer.ops = &tally_ops, .room = UINT64_MAX }, second = first;
	struct recording one, two;
	struct record_context context = { .recording = &one };
	struct mapped_files files = { .context = &context };
	u64 key;

	recording_init(&one, &first.consumer);
	recording_init(&two, &second.consumer);
	pool_init(&context.pool);
	recording_refer(&one, &(struct file_ref){ 0 });
	key = files_add_vdso(&files);
	assert_int_equal(files_id(&files, key), 2);
	extract_all(&context.pool);
	must(!recording_write_files(&one));
	must(first.data && first.last.file_id == 2 && !first.last.miss);

	context.recording = &two;
	for (int i = 0; i < 2; i++)
		assert_int_equal(files_id(&files, key), 1);
	files_need(&files, key, &(struct mapping_site){ .mapping = &(struct mapping){ 0 } });
	extract_all(&context.pool);
	pool_close(&context.pool);
	must(!recording_write_files(&two));
	must(second.data == first.data && second.last.data_size == first.data);
	assert_int_equal(second.last.file_id, 1);
	files_deinit(&files);
	recording_deinit(&one);
	recording_deinit(&two);
}

static void a_large_file_is_written_in_steps_and_once(void **state)
{
	static char data[3 << 20];
	struct job_result result = { .data = data, .size = sizeof(data), .hash = 7 };
	struct tally tally = { .consumer.ops = &tally_ops, .room = sizeof(data) + 1 };
	struct recording recording;

	recording_init(&recording, &tally.consumer);
	for (u64 id = 1; id <= 2; id++)
		recording_add_file(&recording,
				   (struct nsd_file){ .file_id = id, .kind = NSD_FILE_ELF }, "/a",
				   &result);
	must(recording_write_files(&recording) && tally.data < sizeof(data));
	while (recording_write_files(&recording))
		;
	must(tally.data == sizeof(data) && tally.last.file_id == 2 && tally.last.same_as == 1);

	result.hash++;
	recording_add_file(&recording, (struct nsd_file){ .file_id = 3, .kind = NSD_FILE_ELF },
			   "/b", &result);
	recording_end(&recording);
	must(tally.last.miss == NSD_MISS_TOO_LARGE && recording_has_cut(&recording, 3));
	recording_deinit(&recording);
}

/* Such as a container's name, whose namespace is born in a record that the unwinder still has. */
static void a_record_in_turn_waits_for_those_that_were_read(void **state)
{
	struct nsd_container name = { .header = { .id = NSD_CONTAINER, .size = sizeof(name) } };
	struct nsd_header birth = { .id = NSD_PID_NS, .size = sizeof(birth), .timestamp = 5 };
	struct tally tally = { .consumer.ops = &tally_ops };
	struct recording recording;

	recording_init(&recording, &tally.consumer);
	recording.read_until = birth.timestamp;
	recording_add_in_turn(&recording, &name.header);
	recording_write_files(&recording);
	assert_int_equal(tally.last_id, 0);
	recording_add(&recording, &birth);
	recording_write_files(&recording);
	assert_int_equal(tally.last_id, NSD_CONTAINER);
	recording_deinit(&recording);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_second_recording_gets_the_symbols_under_its_own_id),
		cmocka_unit_test(a_large_file_is_written_in_steps_and_once),
		cmocka_unit_test(a_record_in_turn_waits_for_those_that_were_read),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
