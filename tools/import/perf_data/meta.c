// SPDX-License-Identifier: GPL-2.0-or-later
#include "import/perf_data/meta.h"

#include <errno.h>

/* Places in the bit field of struct perf_event_attr. */
#define ATTR_INHERIT 1
#define ATTR_FREQ 10
#define ATTR_SAMPLE_ID_ALL 18
#define ATTR_USE_CLOCKID 25

#define EVENT_UPDATE_NAME 2
#define COMPRESSION_ZSTD 1
#define BUILD_ID_FIELD 24

void perf_meta_deinit(struct perf_meta *meta)
{
	vec_for_each(event, &meta->events)
		free(event->name);
	vec_deinit(&meta->events);
	table_deinit(&meta->by_id);
	intern_deinit(&meta->paths);
	vec_deinit(&meta->build_ids);
}

/* A big-endian compiler fills each byte of a bit field from its top. */
static bool attr_flag(const struct cursor *flags, unsigned int bit)
{
	unsigned int shift = cursor_is_big_endian(flags) ? 7 - bit % 8 : bit % 8;

	return flags->left && (u8)flags->at[bit / 8] >> shift & 1;
}

/* Fields that an old attribute lacks are read as zero. */
static struct perf_event parse_attr(struct cursor c)
{
	struct perf_event event = { .type = cursor_u32(&c) };
	struct cursor flags;

	cursor_u32(&c); /* size */
	event.config = cursor_u64(&c);
	event.period = cursor_u64(&c);
	event.sample_type = cursor_u64(&c);
	event.read_format = cursor_u64(&c);
	flags = cursor_split(&c, 1, sizeof(u64));
	cursor_take(&c, 3, sizeof(u64)); /* wakeup_events to config2 */
	event.branch_sample_type = cursor_u64(&c);
	event.regs_user = cursor_u64(&c);
	cursor_u32(&c); /* sample_stack_user */
	event.clockid = (s32)cursor_u32(&c);
	event.regs_intr = cursor_u64(&c);
	cursor_u32(&c); /* aux_watermark */
	event.max_stack = cursor_u16(&c);

	event.inherited = attr_flag(&flags, ATTR_INHERIT);
	event.by_frequency = attr_flag(&flags, ATTR_FREQ);
	event.sample_id_all = attr_flag(&flags, ATTR_SAMPLE_ID_ALL);
	if (!attr_flag(&flags, ATTR_USE_CLOCKID))
		event.clockid = -1;
	return event;
}

struct error *perf_meta_add_event(struct perf_meta *meta, struct cursor attr, struct cursor ids)
{
	struct perf_event event = parse_attr(attr);

	if (attr.left < PERF_ATTR_SIZE_VER0)
		return error_new(EBADMSG, "an event's description is damaged");
	if (meta->events.len == PERF_MAX_EVENTS || meta->by_id.len + ids.left / 8 > PERF_MAX_IDS)
		return error_new(E2BIG, "has more than %d events or %d sample ids", PERF_MAX_EVENTS,
				 PERF_MAX_IDS);
	/* New sample fields go after those that we read, but read_format lies before the chain. */
	if (event.sample_type & PERF_SAMPLE_READ && event.read_format & ~FORMAT_KNOWN)
		return error_new(ENOTSUP,
				 "its samples hold counters in read_format %#llx, which is newer "
				 "than this program; give it the output of 'perf script' instead",
				 event.read_format);
	event.number = (u16)meta->events.len;
	if (!vec_push(&meta->events, event))
		return error_oom();
	while (ids.left >= sizeof(u64))
		if (!table_put(&meta->by_id, cursor_u64(&ids), meta->events.len))
			return error_oom();
	return NULL;
}

const struct perf_event *perf_meta_event(const struct perf_meta *meta, u64 id)
{
	u64 place = table_get(&meta->by_id, id);

	return place ? &meta->events.at[place - 1] : NULL;
}

const struct perf_event *perf_meta_event_of(const struct perf_meta *meta,
					    const struct perf_record *rec)
{
	const struct perf_event *first = meta->events.at, *event;
	u64 id;

	if (meta->events.len < 2 || !meta->by_id.len)
		return first;
	id = perf_record_id(first, rec);
	event = perf_meta_event(meta, id);
	return event || (id && rec->type == PERF_RECORD_SAMPLE) ? event : first;
}

static struct error *set_text(char **text, struct cursor c)
{
	char *copy;

	if (!c.left || !*c.at)
		return NULL;
	copy = strndup(c.at, min(c.left, (size_t)4096));
	if (!copy)
		return error_oom();
	free(*text);
	*text = copy;
	return NULL;
}

static struct cursor take_string(struct cursor *c)
{
	u32 len = cursor_u32(c);

	return cursor_split(c, len, 1);
}

/* Never fails. */
static struct error *copy_string(char *to, size_t size, struct cursor c)
{
	c = take_string(&c);
	if (c.left && *c.at)
		snprintf(to, size, "%.*s", (int)min(c.left, size), c.at);
	return NULL;
}

static struct error *add_build_id(struct perf_meta *meta, u16 misc, struct cursor c)
{
	u16 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct perf_build_id id = { .size = PERF_BUILD_ID_MAX };
	const char *bytes, *path;
	u32 number;

	cursor_u32(&c); /* the machine */
	bytes = cursor_take(&c, 1, BUILD_ID_FIELD);
	path = cursor_text(&c);
	if (!bytes || !path || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return NULL;
	if (meta->build_ids.len == PERF_MAX_BUILD_IDS)
		return error_new(E2BIG, "has more than %d build IDs", PERF_MAX_BUILD_IDS);
	if (misc & MISC_BUILD_ID_SIZE)
		id.size = min((u8)bytes[PERF_BUILD_ID_MAX], id.size);
	memcpy(id.bytes, bytes, id.size);

	number = intern_add_str(&meta->paths, path);
	if (number >= meta->build_ids.len)
		return number != INTERN_NONE && vec_push(&meta->build_ids, id) ? NULL : error_oom();
	if (memcmp(&meta->build_ids.at[number], &id, sizeof(id)) != 0)
		meta->build_ids.at[number].size = 0;
	return NULL;
}

const struct perf_build_id *perf_meta_build_id(const struct perf_meta *meta, const char *path)
{
	u32 number = intern_find(&meta->paths, path, strlen(path));

	if (number >= meta->build_ids.len || !meta->build_ids.at[number].size)
		return NULL;
	return &meta->build_ids.at[number];
}

static struct error *add_build_ids(struct perf_meta *meta, struct cursor c)
{
	struct error *err = NULL;

	while (c.left && !err) {
		u16 misc, size;

		cursor_u32(&c); /* type */
		misc = cursor_u16(&c);
		size = cursor_u16(&c);
		if (size < PERF_HEADER_SIZE)
			break;
		err = add_build_id(meta, misc, cursor_split(&c, size - PERF_HEADER_SIZE, 1));
	}
	return err;
}

static struct error *name_events(struct perf_meta *meta, struct cursor c)
{
	u32 count = cursor_u32(&c), attr_size = cursor_u32(&c);
	struct error *err = NULL;

	for (u32 i = 0; i < count && !c.overrun && !err; i++) {
		struct cursor name, ids;
		u64 place;
		u32 nr_ids;

		cursor_take(&c, 1, attr_size);
		nr_ids = cursor_u32(&c);
		name = take_string(&c);
		ids = cursor_split(&c, nr_ids, sizeof(u64));
		place = ids.left ? table_get(&meta->by_id, cursor_u64(&ids)) : 0;
		if (!place)
			place = i + 1;
		if (place <= meta->events.len)
			err = set_text(&meta->events.at[place - 1].name, name);
	}
	return err;
}

static void set_clocks(struct perf_meta *meta, struct cursor c)
{
	u32 version = cursor_u32(&c);
	u64 wall, own;

	cursor_u32(&c); /* clockid */
	wall = cursor_u64(&c);
	own = cursor_u64(&c);
	meta->has_realtime = version == 1 && !c.overrun;
	meta->realtime_offset = (s64)(wall - own);
}

static struct error *check_compression(struct cursor c)
{
	u32 type;

	cursor_u32(&c); /* version */
	type = cursor_u32(&c);
	if (type <= COMPRESSION_ZSTD)
		return NULL;
	return error_new(ENOTSUP,
			 "is compressed by method %u, and only zstd is supported; record "
			 "without -z, or give it the output of 'perf script'",
			 type);
}

bool perf_meta_wants_feature(u64 feature)
{
	return (feature >= FEATURE_BUILD_ID && feature <= FEATURE_ARCH) ||
	       feature == FEATURE_EVENT_DESC || feature == FEATURE_STAT ||
	       feature == FEATURE_DIR_FORMAT || feature == FEATURE_COMPRESSED ||
	       feature == FEATURE_CLOCK_DATA;
}

struct error *perf_meta_add_feature(struct perf_meta *meta, u64 feature, struct cursor data)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		return add_build_ids(meta, data);
	case FEATURE_HOSTNAME:
		return copy_string(meta->host.hostname, sizeof(meta->host.hostname), data);
	case FEATURE_OSRELEASE:
		return copy_string(meta->host.release, sizeof(meta->host.release), data);
	case FEATURE_VERSION:
		return copy_string(meta->host.version, sizeof(meta->host.version), data);
	case FEATURE_ARCH:
		return copy_string(meta->host.arch, sizeof(meta->host.arch), data);
	case FEATURE_EVENT_DESC:
		return name_events(meta, data);
	case FEATURE_COMPRESSED:
		return check_compression(data);
	case FEATURE_STAT:
		meta->counts_only = true;
		return NULL;
	case FEATURE_DIR_FORMAT:
		meta->in_folder = true;
		return NULL;
	case FEATURE_CLOCK_DATA:
		set_clocks(meta, data);
		return NULL;
	default:
		return NULL;
	}
}

static struct error *add_attr_record(struct perf_meta *meta, struct cursor c)
{
	struct cursor peek = c, attr;
	u32 size;

	cursor_u32(&peek);
	size = cursor_u32(&peek);
	attr = cursor_split(&c, size ? size : PERF_ATTR_SIZE_VER0, 1);
	return perf_meta_add_event(meta, attr, c);
}

/* How the oldest pipes name an event: by its config alone. */
static struct error *name_by_config(struct perf_meta *meta, struct cursor c)
{
	u64 config = cursor_u64(&c);

	vec_for_each(event, &meta->events)
		if (event->config == config && !event->name)
			return set_text(&event->name, c);
	return NULL;
}

static struct error *update_event(struct perf_meta *meta, struct cursor c)
{
	u64 what = cursor_u64(&c), place = table_get(&meta->by_id, cursor_u64(&c));

	if (what != EVENT_UPDATE_NAME || !place)
		return NULL;
	return set_text(&meta->events.at[place - 1].name, c);
}

struct error *perf_meta_add_record(struct perf_meta *meta, const struct perf_record *rec)
{
	struct cursor c = rec->body;
	u64 feature;

	switch (rec->type) {
	case RECORD_ATTR:
		return add_attr_record(meta, c);
	case RECORD_EVENT_TYPE:
		return name_by_config(meta, c);
	case RECORD_EVENT_UPDATE:
		return update_event(meta, c);
	case RECORD_BUILD_ID:
		return add_build_id(meta, rec->misc, c);
	case RECORD_FEATURE:
		feature = cursor_u64(&c);
		return perf_meta_add_feature(meta, feature, c);
	default:
		return NULL;
	}
}

const char *perf_event_name(const struct perf_event *event, char *scratch, size_t size)
{
	static const char *const usual[][10] = {
		[PERF_TYPE_HARDWARE] = { "cycles", "instructions", "cache-references",
					 "cache-misses", "branches", "branch-misses", "bus-cycles",
					 "stalled-cycles-frontend", "stalled-cycles-backend",
					 "ref-cycles" },
		[PERF_TYPE_SOFTWARE] = { "cpu-clock", "task-clock", "page-faults",
					 "context-switches", "cpu-migrations", "minor-faults",
					 "major-faults", "alignment-faults", "emulation-faults",
					 "dummy" },
	};

	if (event->name)
		return event->name;
	if (event->type < ARRAY_SIZE(usual) && event->config < ARRAY_SIZE(usual[0]))
		return usual[event->type][event->config];
	snprintf(scratch, size, "type=%u,config=%#llx", event->type, event->config);
	return scratch;
}
