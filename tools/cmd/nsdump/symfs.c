// SPDX-License-Identifier: GPL-2.0-or-later
/* nsdump symfs: a capture's symbols as a build-id directory, for perf and other tools. */
#include <errno.h>
#include <string.h>

#include "base/hash.h"
#include "base/intern.h"
#include "base/output.h"
#include "cmd/common/load.h"
#include "cmd/common/protect.h"
#include "base/open.h"
#include "symbols/stored_files.h"

#define PERF_ID_SIZE 20

struct tally {
	u64 written, present, without_id, missed, with_shared_id;
};

static struct error *visit(void *store, const struct model *model, const struct nsd_header *rec,
			   const struct task_state *state)
{
	return stored_files_apply(store, rec);
}

static struct error *make_parents(struct buf *path, unsigned int flags)
{
	char *text = (char *)buf_str(path);

	if (path->failed)
		return error_oom();
	for (char *slash = text; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		if (output_mkdir(text, flags) && errno != EEXIST)
			return error_errno("cannot create %s", text);
	}
	return NULL;
}

static struct error *make_link(struct buf *path, const char *target, unsigned int flags)
{
	struct error *err = make_parents(path, flags);

	if (!err && output_symlink(target, buf_str(path)) && errno != EEXIST)
		return error_errno("cannot create %s", buf_str(path));
	return err;
}

static struct error *write_file(struct buf *path, const struct buf *data, unsigned int flags)
{
	CLEANUP(output_deinit) struct output out = { 0 };
	struct error *err = make_parents(path, flags) ?: output_open(&out, buf_str(path), flags);

	err = err ?: write_all(out.fd, buf_str(path), data->data, data->len);
	return err ?: output_commit(&out);
}

/* What is there already stays: in perf's own cache it is the whole program. */
static struct error *add_file(const char *directory, unsigned int flags,
			      struct extractor *extractor, const struct stored_file *file,
			      struct tally *tally)
{
	CLEANUP(buf_deinit) struct buf target = { 0 };
	CLEANUP(buf_deinit) struct buf path = { 0 };
	struct build_id id;
	struct error *err;
	size_t len;

	build_id_set(&id, file->build_id.bytes, min(file->build_id.size, (u32)PERF_ID_SIZE));
	buf_printf(&path, "%s/", directory);
	build_id_add_path(&path, &id);
	len = path.len;
	buf_add_str(&path, strcmp(file->path, "[vdso]") ? "/elf" : "/vdso");
	if (!access(buf_str(&path), F_OK) || errno == ENOTDIR) {
		AUTO_CLOSE int fd = open_regular(-1, buf_str(&path));

		tally->present++;
		if (fd < 0 || !stored_file_differs(file, extractor, fd))
			return NULL;
		return error_new(
			EEXIST,
			"%s is another program with the build ID of %s; name a new directory",
			buf_str(&path), file->path);
	}
	err = write_file(&path, &file->data, flags);
	if (err)
		return err;
	tally->written++;
	buf_add_str(&target, path.data + len - (2 * id.size - 2));
	path.len = 0;
	buf_printf(&path, "%s/", directory);
	build_id_add_path(&path, &file->build_id);
	buf_add_str(&path, ".debug");
	return make_link(&path, buf_str(&target), flags);
}

/* One directory then serves as a cache, as a root for perf --symfs, and as a root for gdb. */
static struct error *add_other_names(const char *directory, unsigned int flags)
{
	CLEANUP(buf_deinit) struct buf path = { 0 };
	struct error *err;

	buf_printf(&path, "%s/.debug/.build-id", directory);
	err = make_link(&path, "../.build-id", flags);
	path.len = 0;
	buf_printf(&path, "%s/usr/lib/debug/.build-id", directory);
	return err ?: make_link(&path, "../../../.build-id", flags);
}

static struct error *fill(const char *directory, unsigned int flags,
			  const struct stored_files *store, struct tally *tally)
{
	struct extractor *extractor;
	struct error *err = extractor_create(0, &extractor);

	for (size_t i = 0; i < store->files.len && !err; i++) {
		const struct stored_file *file = store->files.at[i];

		if (file->kind != NSD_FILE_ELF || file->same_as)
			continue;
		if (!stored_file_is_whole(file))
			tally->missed += !stored_files_find_build(store, &file->build_id);
		else if (file->build_id.size < 2)
			tally->without_id++;
		else if (stored_files_id_is_shared(store, extractor, &file->build_id))
			tally->with_shared_id++;
		else if (file == stored_files_find_build(store, &file->build_id))
			err = add_file(directory, flags, extractor, file, tally);
	}
	extractor_destroy(extractor);
	return err;
}

/* @target gets the way up from sysroot/@path. A capture's paths are not trusted to stay below it. */
static bool add_way_up(struct buf *target, const char *path)
{
	if (*path != '/')
		return false;
	for (; *path; path = strchrnul(path + 1, '/')) {
		size_t len = strcspn(path + 1, "/");

		if (len <= 2 && strspn(path + 1, ".") == len)
			return false;
		buf_add_str(target, "../");
	}
	return true;
}

/* False if an earlier capture has left another program there. */
static bool link_by_path(const char *directory, unsigned int flags, const struct stored_file *file)
{
	CLEANUP(buf_deinit) struct buf target = { 0 };
	CLEANUP(buf_deinit) struct buf path = { 0 };
	struct stat saved, linked;

	buf_printf(&path, "%s/", directory);
	build_id_add_path(&path, &file->build_id);
	buf_add_str(&path, ".debug");
	if (stat(buf_str(&path), &saved) || !add_way_up(&target, file->path))
		return true;
	buf_add_str(&target, path.data + strlen(directory) + 1);
	path.len = 0;
	buf_printf(&path, "%s/sysroot%s", directory, file->path);
	/* One container can have a file where another has a folder. */
	error_free(make_link(&path, buf_str(&target), flags));
	return stat(buf_str(&path), &linked) || !S_ISREG(linked.st_mode) ||
	       (linked.st_dev == saved.st_dev && linked.st_ino == saved.st_ino);
}

/* Hotspot finds a program by its path and checks no build ID, so a path of several is left out. */
static struct error *add_sysroot(const char *directory, unsigned int flags,
				 const struct stored_files *store)
{
	CLEANUP(table_deinit) struct table by_path = { 0 };
	static const struct stored_file several;
	u64 stale = 0;

	vec_for_each(at, &store->files) {
		const struct stored_file *file = *at, *known;
		u64 key;

		if (file->kind != NSD_FILE_ELF || !file->path)
			continue;
		key = hash_bytes(file->path, strlen(file->path), 0);
		known = table_get_ptr(&by_path, key);
		if (file->build_id.size < 2 ||
		    (known && build_id_key(&known->build_id) != build_id_key(&file->build_id)))
			file = &several;
		if (!table_put_ptr(&by_path, key, (void *)file))
			return error_oom();
	}
	table_for_each(slot, &by_path)
		stale +=
			slot->pointer != &several && !link_by_path(directory, flags, slot->pointer);
	if (stale)
		cli_warn(
			"%s/sysroot has other programs at %llu of the paths; for Hotspot, name a new "
			"directory",
			directory, stale);
	return NULL;
}

/* perf 6.1 tells such files apart when it reads them, but not when it sums its rows. */
static void warn_of_namesakes(const struct stored_files *store)
{
	CLEANUP(intern_deinit) struct intern paths = { 0 };

	vec_for_each(at, &store->files) {
		const struct stored_file *file = *at;
		size_t known = paths.entries.len;

		if (file == stored_files_find_build(store, &file->build_id) &&
		    intern_add_str(&paths, file->path) < known) {
			cli_warn("several builds had the path %s; add pid to perf's --sort, or it "
				 "may merge their functions",
				 file->path);
			return;
		}
	}
}

static struct error *convert(const struct load_options *options, const char *directory)
{
	CLEANUP(loaded_deinit) struct loaded loaded = { 0 };
	CLEANUP(stored_files_deinit) struct stored_files store = { 0 };
	struct error *err = load(options, visit, &store, &loaded);
	unsigned int flags = output_flags_for_input(options->input);
	struct tally tally = { 0 };

	err = err ?: fill(directory, flags, &store, &tally);
	if (err)
		return err;
	if (tally.without_id || tally.missed)
		cli_warn("left out: %llu without a build ID, %llu that the recorder could not copy",
			 tally.without_id, tally.missed);
	if (tally.with_shared_id)
		cli_warn(
			"left out: %llu different programs that share build IDs, which perf cannot "
			"tell apart; nsdump report --samples can",
			tally.with_shared_id);
	if (!tally.written && !tally.present)
		return error_new(ENOENT,
				 "%s: has no symbols with a build ID; nsdump record --no-samples "
				 "saves them while perf runs",
				 options->input);
	warn_of_namesakes(&store);
	err = add_other_names(directory, flags) ?: add_sysroot(directory, flags, &store);
	if (!err)
		cli_warn("%s: %llu written, %llu there already; give it to perf --buildid-dir",
			 directory, tally.written, tally.present);
	return err;
}

static enum status run(int argc, char **argv)
{
	struct load_options from = { .input = DEFAULT_CAPTURE, .symbols = true, .any_event = true };
	struct cli_option options[] = { OPTIONS_INPUT(from) };
	const char *directory = *cli_parse(argc, argv, options, ARRAY_SIZE(options), 1);

	if (!directory || !*directory)
		cli_usage("name the directory to fill");
	return cli_finish(protect_journal(from.input, directory) ?: convert(&from, directory));
}

const struct command symfs_command = {
	.name = "symfs",
	.summary = "a capture's symbols as a build-id directory, for perf",
	.help = "Usage: nsdump symfs [-i FILE] DIR\n"
		"Add the symbols in a capture to the build-id directory DIR, so that perf can\n"
		"name the frames of containers that are gone. Nothing in DIR is replaced.\n"
		"\n"
		"  -i, --input FILE     a capture or a journal; - is standard input\n"
		"                       (default: " DEFAULT_CAPTURE ")\n" HELP_JOURNAL "\n"
		"Example:\n"
		"  nsdump record --no-samples -- perf record -a -g --buildid-mmap sleep 10\n"
		"  nsdump symfs symbols\n"
		"  perf --buildid-dir symbols report\n",
	.run = run,
};
