// SPDX-License-Identifier: GPL-2.0-or-later
#include "symbols/by_build_id.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>

#include "base/text.h"
#include "base/open.h"

#define DEBUGINFOD_LIBRARY "libdebuginfod.so.1"

enum place {
	PLACE_BINARIES,
	PLACE_SYMFS,
	PLACE_PERF_CACHE,
	PLACE_SYSTEM,
	PLACE_DEBUGINFOD
};

struct indexed_file {
	struct indexed_file *next; /* with the same build id */
	int scores[2]; /* as the program and as the debug file; 0 if it is of no use */
	char path[];
};

static struct error *index_file(struct id_search *search, const char *path)
{
	AUTO_CLOSE int fd = open_regular(-1, path);
	struct extract_job job = { .fd = fd, .root_fd = -1, .flags = EXTRACT_ID_ONLY };
	struct extract_result result;
	struct indexed_file *file;
	struct error *err;
	char magic[4];

	if (fd < 0 || read(fd, magic, sizeof(magic)) != sizeof(magic) ||
	    memcmp(magic, "\177ELF", sizeof(magic)) != 0)
		return NULL;
	err = extractor_run(search->extractor, &job, &result);
	if (err || !result.build_id.size)
		return err;
	file = calloc(1, sizeof(*file) + strlen(path) + 1);
	if (!file)
		return error_oom();
	strcpy(file->path, path);
	file->next = table_get_ptr(&search->index, build_id_key(&result.build_id));
	file->scores[1] = result.has_symtab + 2 * result.has_dwarf;
	file->scores[0] = result.has_code ? file->scores[1] + 1 : 0;
	if (table_put_ptr(&search->index, build_id_key(&result.build_id), file))
		return NULL;
	free(file);
	return error_oom();
}

static bool is_called(const struct indexed_file *file, const char *name)
{
	const char *rest = name ? text_skip_prefix(basename(file->path), name) : "";

	return rest && (!*rest || !strcmp(rest, ".debug"));
}

/* Of the files with @name, unless that is NULL. The list has the first that was found last. */
static const struct indexed_file *pick(const struct indexed_file *list, const char *name,
				       bool debug)
{
	const struct indexed_file *best = NULL;

	for (; list; list = list->next)
		if (is_called(list, name) &&
		    list->scores[debug] >= (best ? best->scores[debug] : 1))
			best = list;
	return best;
}

static bool are_one_build(struct id_search *search, const struct indexed_file *list,
			  const char *name)
{
	const struct indexed_file *best = pick(list, name, true) ?: pick(list, name, false);
	AUTO_CLOSE int fd = best ? open_regular(-1, best->path) : -1;

	for (; best && list; list = list->next) {
		bool compare = list != best && is_called(list, name);
		AUTO_CLOSE int other = compare ? open_regular(-1, list->path) : -1;

		if (compare && extractor_tells_apart(search->extractor, fd, other))
			return false;
	}
	return best;
}

static int open_indexed(struct id_search *search, const struct build_id *id, const char *name,
			bool debug, struct buf *path)
{
	const struct indexed_file *file = table_get_ptr(&search->index, build_id_key(id));
	u64 key = build_id_key(id);

	if (file && file->next && !table_get(&search->alike, key) &&
	    !are_one_build(search, file, NULL)) {
		if (!name || !are_one_build(search, file, name)) {
			errno = ENOTUNIQ;
			return -1;
		}
		file = pick(file, name, debug);
	} else {
		/* Without memory they are only compared again. */
		if (file && file->next && !table_put(&search->alike, key, 1))
			table_deinit(&search->alike);
		file = pick(file, NULL, debug);
	}
	errno = ENOENT;
	if (!file)
		return -1;
	buf_add_str(path, file->path);
	return open_regular(-1, file->path);
}

static struct error *index_tree(struct id_search *search, const char *root)
{
	char *roots[] = { (char *)root, NULL };
	struct error *err = NULL;
	const FTSENT *entry;
	FTS *walk;

	if (access(root, R_OK))
		return error_errno("--binaries %s", root);
	walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
	if (!walk)
		return error_errno("--binaries %s", root);
	while (!err && (entry = fts_read(walk)))
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			err = index_file(search, entry->fts_path);
	fts_close(walk);
	return err;
}

/* Loaded only on request: it brings in an HTTP client, and few people need it. */
static struct error *start_debuginfod(struct id_search *search)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	void *(*begin)(void);

	if (!urls || !*urls)
		return error_new(EINVAL, "--debuginfod: no server is named; set DEBUGINFOD_URLS");
	search->library = dlopen(DEBUGINFOD_LIBRARY, RTLD_NOW | RTLD_NODELETE);
	begin = search->library ? dlsym(search->library, "debuginfod_begin") : NULL;
	search->client = begin ? begin() : NULL;
	if (!search->client)
		return error_new(ENOENT, "--debuginfod: cannot load %s; install libdebuginfod1",
				 DEBUGINFOD_LIBRARY);
	return NULL;
}

static struct error *check_directory(const char *option, const char *path)
{
	AUTO_CLOSE int fd = path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	return path && fd < 0 ? error_errno("%s %s", option, path) : NULL;
}

struct error *id_search_start(struct id_search *search)
{
	const struct symbol_options *options = search->options;
	struct error *err = check_directory("--symfs", options->symfs);

	err = err ?: check_directory("--buildid-dir", options->buildid_dir);
	for (size_t i = 0; i < options->binaries.len && !err; i++)
		err = index_tree(search, options->binaries.at[i]);
	return err || !options->debuginfod ? err : start_debuginfod(search);
}

void id_search_deinit(struct id_search *search)
{
	void (*end)(void *client) =
		search->client ? dlsym(search->library, "debuginfod_end") : NULL;

	if (end)
		end(search->client);
	if (search->library)
		dlclose(search->library);
	table_for_each(slot, &search->index) {
		for (struct indexed_file *file = slot->pointer, *next; file; file = next) {
			next = file->next;
			free(file);
		}
	}
	table_deinit(&search->alike);
	table_deinit(&search->index);
	table_deinit(&search->asked);
}

static int ask_debuginfod(struct id_search *search, const struct build_id *id, bool debug,
			  struct buf *path)
{
	int (*find)(void *client, const u8 *id, int size, char **path) =
		dlsym(search->library,
		      debug ? "debuginfod_find_debuginfo" : "debuginfod_find_executable");
	u64 key = build_id_key(id) + debug;
	AUTO_FREE char *cached = NULL;
	int fd;

	if (!find || table_get(&search->asked, key))
		return -1;
	fd = find(search->client, id->bytes, (int)id->size, &cached);
	if (fd >= 0) {
		buf_add_str(path, cached);
		return fd;
	}
	/* Without memory it is only asked again. */
	if (!table_put(&search->asked, key, 1))
		errno = ENOMEM;
	return -1;
}

void id_search_add_cache(struct buf *path, const struct symbol_options *options)
{
	const char *directory = options->buildid_dir ?: getenv("PERF_BUILDID_DIR");

	if (directory)
		buf_printf(path, "%s/", directory);
	else
		buf_printf(path, "%s/.debug/", getenv("HOME") ?: "");
}

/* An entry is a directory of files, or in caches from before 2016 the program itself. */
static int open_cached(struct buf *path, const struct build_id *id, bool debug)
{
	static const char *const names[] = { "/debug", "/elf", "/vdso", "" };
	size_t len;
	int fd = -1;

	build_id_add_path(path, id);
	len = path->len;
	for (size_t i = !debug; i < ARRAY_SIZE(names) && fd < 0; i++) {
		path->len = len;
		buf_add_str(path, names[i]);
		fd = open_regular(-1, buf_str(path));
	}
	return fd;
}

static int open_system(struct buf *path, const char *root, const struct build_id *id, bool debug)
{
	path->len = 0;
	buf_printf(path, "%s/usr/lib/debug/", root);
	build_id_add_path(path, id);
	buf_add_str(path, debug ? ".debug" : "");
	return open_regular(-1, buf_str(path));
}

int id_search_open(struct id_search *search, const struct build_id *id, const char *name,
		   bool debug, int place, struct buf *path)
{
	const struct symbol_options *options = search->options;
	int fd;

	path->len = 0;
	errno = ENOENT;
	switch (place) {
	case PLACE_BINARIES:
		return open_indexed(search, id, name, debug, path);
	case PLACE_SYMFS:
		if (!options->symfs)
			return -1;
		buf_printf(path, "%s/", options->symfs);
		fd = open_cached(path, id, debug);
		return fd >= 0 ? fd : open_system(path, options->symfs, id, debug);
	case PLACE_PERF_CACHE:
		id_search_add_cache(path, options);
		return open_cached(path, id, debug);
	case PLACE_SYSTEM:
		return open_system(path, "", id, debug);
	default:
		return search->client ? ask_debuginfod(search, id, debug, path) : -1;
	}
}
