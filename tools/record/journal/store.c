// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/journal/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>

#include "base/output.h"
#include "journal/object.h"

/* For the folders themselves and the small files, and what each name adds to those. */
#define OVERHEAD ((u64)8 * DISK_BLOCK)
#define NAME_OVERHEAD 256
/* The journal stops growing when the disk has less left than a twentieth, or than this. */
#define RESERVE_SHARE 20
#define RESERVE_MAX ((u64)1 << 30)
/* Even then it may have an eighth of the disk, up to this, but never the last of the room. */
#define CEILING_SHARE 8
#define CEILING_MIN ((u64)16 << 20)
#define LAST_ROOM ((u64)1 << 20)

static u64 on_disk(u64 size)
{
	return ALIGN_UP(size, DISK_BLOCK);
}

static struct stored_object *add_object(struct journal_store *store, u64 name)
{
	struct stored_object *object = calloc(1, sizeof(*object));

	if (!object || !table_put_ptr(&store->objects, name, object)) {
		free(object);
		return NULL;
	}
	object->name = name;
	return object;
}

static void resize_object(struct journal_store *store, struct stored_object *object, u64 size)
{
	u64 growth = on_disk(size) - on_disk(object->size);

	store->used += growth;
	store->in_use += object->users ? growth : 0;
	object->size = size;
}

static struct error *note_object(void *context, const char *name)
{
	struct journal_store *store = context;
	struct stored_object *object;
	char path[OBJECT_PATH_MAX];
	u64 number;

	if (!object_parse_name(name, &number))
		return NULL;
	object = add_object(store, number);
	if (!object)
		return error_oom();
	object_path(number, path);
	resize_object(store, object, folder_file_bytes(store->folder->dir, path));
	return NULL;
}

struct error *store_open(struct journal_store *store, const struct journal_folder *folder)
{
	AUTO_CLOSE int symbols = openat(folder->dir, JOURNAL_SYMBOLS, O_PATH | O_CLOEXEC);
	const char *path = folder->settings.path;
	struct error *err;

	*store = (struct journal_store){ .folder = folder };
	err = catalog_open_at(&store->catalog, folder->dir, path);
	err = err ?: folder_for_each(symbols, path, note_object, store);
	if (err)
		return err;
	store->used += catalog_measure(&store->catalog);
	store_load_needs(store);
	return NULL;
}

void store_deinit(struct journal_store *store)
{
	table_for_each(slot, &store->objects)
		free(slot->pointer);
	table_deinit(&store->objects);
	catalog_deinit(&store->catalog);
}

static bool remove_if_unneeded(void *context, struct table_slot *slot)
{
	struct journal_store *store = context;
	u64 oldest = store->catalog.segments.len ? store->catalog.segments.at[0].number : 1;
	struct stored_object *object = slot->pointer;
	char path[OBJECT_PATH_MAX];

	if (object->users || object->last_segment >= oldest)
		return false;
	object_path(object->name, path);
	unlinkat(store->folder->dir, path, 0);
	resize_object(store, object, 0);
	free(object);
	return true;
}

static void remove_unneeded(struct journal_store *store)
{
	table_remove_if(&store->objects, remove_if_unneeded, store);
}

static void remove_segment(struct journal_store *store, size_t index)
{
	struct journal_segment *segment = &store->catalog.segments.at[index];
	char name[SEGMENT_NAME_MAX];

	segment_name(segment, name);
	unlinkat(store->folder->dir, name, 0);
	store->used -= segment->bytes;
	memmove(segment, segment + 1, (--store->catalog.segments.len - index) * sizeof(*segment));
}

void store_remove_last(struct journal_store *store)
{
	remove_segment(store, store->catalog.segments.len - 1);
}

u64 store_limit(const struct journal_store *store)
{
	return min(store->folder->settings.max_size, store->ceiling ?: UINT64_MAX);
}

static u64 total_used(const struct journal_store *store)
{
	return store->used + OVERHEAD +
	       NAME_OVERHEAD * (store->objects.len + store->catalog.segments.len);
}

/*
 * Whether the disk itself has the room. What others write costs the journal its growth, and not its
 * past: so the ceiling is set once, and does not follow the room down.
 */
static bool look_at_disk(struct journal_store *store, u64 bytes)
{
	u64 left, size, reserve;
	struct statvfs disk;

	if (fstatvfs(store->folder->dir, &disk) || !disk.f_blocks)
		return true;
	left = (u64)disk.f_bavail * disk.f_frsize;
	size = (u64)disk.f_blocks * disk.f_frsize;
	reserve = min(size / RESERVE_SHARE, RESERVE_MAX);
	if (left >= reserve + bytes)
		store->ceiling = 0;
	else if (!store->ceiling)
		store->ceiling = max(total_used(store), min(size / CEILING_SHARE, CEILING_MIN));
	return left >= min(reserve / 2, LAST_ROOM) + bytes;
}

struct error *store_make_room(struct journal_store *store, u64 bytes)
{
	bool disk_has_room = look_at_disk(store, on_disk(bytes)), removed = false;
	u64 limit = store_limit(store), wanted = on_disk(bytes) + NAME_OVERHEAD;

	/* What would not fit anyway is not worth the past. */
	while (total_used(store) + wanted > limit && store->catalog.segments.len > 1 &&
	       store->in_use + store_last(store)->bytes + OVERHEAD + wanted <= limit) {
		remove_segment(store, 0);
		remove_unneeded(store);
		removed = true;
	}
	if (removed)
		disk_has_room = look_at_disk(store, on_disk(bytes));
	if (disk_has_room && total_used(store) + wanted <= limit)
		return NULL;
	return error_new(ENOSPC, "%s: %s", store->folder->settings.path,
			 store->ceiling ? "its disk is full" : "--max-size is too small");
}

void store_expire(struct journal_store *store)
{
	while (store->catalog.segments.len > 1) {
		const struct journal_segment *first = store->catalog.segments.at;
		const struct journal_segment *last = store_last(store);

		if (last->boot_time + last->end - (first->boot_time + first->end) <=
		    store->folder->settings.keep)
			break;
		remove_segment(store, 0);
	}
	remove_unneeded(store);
}

void store_sync_names(struct journal_store *store)
{
	AUTO_CLOSE int symbols = -1;

	if (!store->has_new_names)
		return;
	symbols = openat(store->folder->dir, JOURNAL_SYMBOLS, O_RDONLY | O_CLOEXEC);
	fsync(symbols);
	fsync(store->folder->dir);
	store->has_new_names = false;
}

struct error *store_add_segment(struct journal_store *store, struct journal_segment segment,
				bool continues, int *fd)
{
	struct error *err = store_make_room(store, DISK_BLOCK);
	const struct journal_segment *last = store_last(store);
	char name[SEGMENT_NAME_MAX];

	if (err)
		return err;
	segment.number = last ? last->number + 1 : 1;
	segment.end = segment.start;
	segment.previous_end = continues ? segment.start : last ? last->end : 0;
	/* Equal times would say that it continues. */
	if (!continues && segment.previous_end == segment.start && segment.start)
		segment.previous_end--;
	if (!vec_reserve(&store->catalog.segments, 1))
		return error_oom();
	segment_name(&segment, name);
	*fd = journal_folder_create(store->folder, name);
	if (*fd < 0)
		return error_errno("cannot write in %s", store->folder->settings.path);
	store->catalog.segments.at[store->catalog.segments.len++] = segment;
	store->has_new_names = true;
	catalog_place(&store->catalog);
	return NULL;
}

void store_resize_last(struct journal_store *store, u64 size)
{
	store->used += on_disk(size) - store_last(store)->bytes;
	store_last(store)->bytes = on_disk(size);
}

static struct error *write_synced(const struct journal_store *store, int fd, struct slice frames)
{
	const char *path = store->folder->settings.path;
	struct error *err = fd < 0 ? NULL : write_all(fd, path, frames.at, frames.len);

	return err ?: fd < 0 || fdatasync(fd) ? error_errno("cannot write in %s", path) : NULL;
}

/* One of that name that an earlier recorder left may be damaged, so it is replaced. */
static struct error *write_object(struct journal_store *store, u64 name, struct slice frames)
{
	AUTO_CLOSE int fd = journal_folder_create(store->folder, JOURNAL_TEMPORARY);
	struct error *err = write_synced(store, fd, frames);
	int dir = store->folder->dir;
	char path[OBJECT_PATH_MAX];

	object_path(name, path);
	if (!err && renameat(dir, JOURNAL_TEMPORARY, dir, path))
		err = error_errno("cannot write in %s", store->folder->settings.path);
	if (err)
		unlinkat(dir, JOURNAL_TEMPORARY, 0);
	store->has_new_names = true;
	return err;
}

static struct error *append(struct journal_store *store, struct stored_object *object,
			    struct slice frames)
{
	char path[OBJECT_PATH_MAX];
	AUTO_CLOSE int fd = -1;
	struct error *err;

	object_path(object->name, path);
	fd = openat(store->folder->dir, path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
	/* Over whatever a failure has left. */
	if (fd >= 0)
		lseek(fd, (off_t)object->size, SEEK_SET);
	err = write_synced(store, fd, frames);
	if (!err)
		resize_object(store, object, object->size + frames.len);
	return err;
}

struct error *store_save(struct journal_store *store, u64 name, struct slice frames,
			 struct stored_object **held)
{
	struct stored_object *object = table_get_ptr(&store->objects, name);
	struct error *err;

	if (*held || !object || !object->is_intact) {
		if (store->in_use + on_disk(frames.len) > store->folder->settings.max_size / 2)
			return error_new(EFBIG, "it did not fit within half of --max-size");
		err = store_make_room(store, frames.len);
		if (!err && *held)
			return append(store, *held, frames);
		err = err ?: write_object(store, name, frames);
		if (err)
			return err;
		object = table_get_ptr(&store->objects, name) ?: add_object(store, name);
		if (!object)
			return error_oom();
		resize_object(store, object, frames.len);
		object->is_intact = true;
	}
	store->in_use += object->users++ ? 0 : on_disk(object->size);
	*held = object;
	return NULL;
}

void store_release(struct journal_store *store, struct stored_object *object)
{
	if (object && !--object->users)
		store->in_use -= on_disk(object->size);
}
