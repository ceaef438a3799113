// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Usage: perf-data SAMPLES PROGRAM < OFFSETS > perf.data
 *
 * Writes what perf record -g would for a busy machine of four CPUs: 64 processes of PROGRAM, and
 * 80,000 distinct call chains of 6 to 26 frames, some far more common than others. OFFSETS are those
 * of its functions, in hexadecimal. The same arguments give the same file.
 */
#include <err.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/vec.h"
#include "import/perf_data/format.h"

#define CPUS 4
#define PROCESSES 64
#define FIRST_PID 1000
#define PATHS 10000
#define LEAVES 8
#define MAX_DEPTH 26
#define ROUND 500 /* samples of each CPU */
#define PERIOD 1000000
#define BASE 0x555555554000ULL

struct path {
	u64 depth;
	u64 frames[MAX_DEPTH]; /* outermost first */
};

struct file_header {
	u64 magic, size, attr_size, attrs[2], data[2], event_types[2], features[4];
};

static struct path paths[PATHS];

static u32 random_below(u32 limit)
{
	static u64 seed = 1;

	seed = seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return (u32)(seed >> 33) % limit;
}

static void put(u32 type, u16 misc, const void *body, size_t size)
{
	struct perf_event_header header = { type, misc, (u16)(sizeof(header) + size) };

	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(body, size, 1, stdout);
}

/* Each path branches off an earlier one, as in a call tree. */
static void make_paths(void)
{
	VEC(u64) functions = { 0 };
	char line[32];

	while (fgets(line, sizeof(line), stdin))
		if (!vec_push(&functions, BASE + strtoull(line, NULL, 16)))
			errx(1, "out of memory");
	if (!functions.len)
		errx(1, "no functions on standard input");
	for (u32 i = 0; i < PATHS; i++) {
		struct path *path = &paths[i];
		u64 shared;

		*path = paths[random_below(i + !i)];
		shared = path->depth;
		path->depth = 6 + random_below(MAX_DEPTH - 5);
		for (u64 j = min(shared, path->depth - 2); j < path->depth; j++)
			path->frames[j] = functions.at[random_below((u32)functions.len)] + 8;
	}
	vec_deinit(&functions);
}

static void put_process(u32 pid, const char *program, const struct stat *st)
{
	struct {
		u32 pid, tid;
		char name[16];
		u64 sample_id[3];
	} comm = { pid, pid };
	struct {
		u32 pid, tid;
		u64 start, length, offset;
		u32 major, minor;
		u64 inode, generation;
		u32 prot, flags;
		char path[4096];
	} map = { pid,
		  pid,
		  BASE,
		  (u64)st->st_size,
		  0,
		  major(st->st_dev),
		  minor(st->st_dev),
		  st->st_ino,
		  0,
		  5,
		  2 };

	snprintf(comm.name, sizeof(comm.name), "worker-%u", pid);
	snprintf(map.path, sizeof(map.path), "%s", program);
	put(PERF_RECORD_COMM, 0, &comm, sizeof(comm));
	put(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, &map, sizeof(map));
}

static void put_sample(u64 time, u32 cpu)
{
	u32 number = random_below(1 + random_below(PATHS)), pid = FIRST_PID + number % PROCESSES;
	const struct path *path = &paths[number];
	struct {
		u64 ip;
		u32 pid, tid;
		u64 time;
		u32 cpu, reserved;
		u64 period, nr, context, chain[MAX_DEPTH];
	} sample = { 0, pid, pid, time, cpu, 0, PERIOD, path->depth + 1, PERF_CONTEXT_USER };

	for (u64 i = 0; i < path->depth; i++)
		sample.chain[i] = path->frames[path->depth - 1 - i];
	sample.ip = sample.chain[0] += random_below(LEAVES);
	put(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &sample,
	    sizeof(sample) - (MAX_DEPTH - path->depth) * sizeof(u64));
}

/* Files are looked for by path only on the machine that made the recording. */
static void put_hostname(struct file_header *header)
{
	struct {
		u64 offset, size;
		u32 len;
		char text[68];
	} feature = { (u64)ftell(stdout) + 16, sizeof(feature) - 16, sizeof(feature.text) };

	gethostname(feature.text, sizeof(feature.text) - 1);
	fwrite(&feature, sizeof(feature), 1, stdout);
	header->features[0] = 1 << FEATURE_HOSTNAME;
}

int main(int argc, char **argv)
{
	struct {
		struct perf_event_attr attr;
		u64 ids[2];
	} event = { {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(event.attr),
		.sample_period = PERIOD,
		.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
			       PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN,
		.sample_id_all = 1,
	} };
	struct file_header header = { 0x32454c4946524550,
				      sizeof(header),
				      sizeof(event),
				      { sizeof(header), sizeof(event) },
				      { sizeof(header) + sizeof(event) } };
	u64 count = argc == 3 ? strtoull(argv[1], NULL, 10) : 0;
	struct stat st;

	if (!count || stat(argv[2], &st) || fseek(stdout, (long)header.data[0], SEEK_SET))
		errx(2, "usage: perf-data SAMPLES PROGRAM < OFFSETS > FILE");
	make_paths();
	for (u32 i = 0; i < PROCESSES; i++)
		put_process(FIRST_PID + i, argv[2], &st);
	for (u64 i = 0; i < count; i++) {
		u32 cpu = i / ROUND % CPUS;

		put_sample(NSEC_PER_SEC + (i / ROUND / CPUS * ROUND + i % ROUND) * PERIOD + cpu,
			   cpu);
		if (cpu == CPUS - 1 && i % ROUND == ROUND - 1)
			put(RECORD_FINISHED_ROUND, 0, "", 0);
	}
	header.data[1] = (u64)ftell(stdout) - header.data[0];
	put_hostname(&header);
	rewind(stdout);
	fwrite(&header, sizeof(header), 1, stdout);
	fwrite(&event, sizeof(event), 1, stdout);
	if (ferror(stdout) || fclose(stdout))
		err(1, "cannot write");
	return 0;
}
