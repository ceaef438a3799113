// SPDX-License-Identifier: GPL-2.0-or-later
#include "elf/extract.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "base/open.h"
#include "elf/elf_file.h"
#include "elf/slim.h"

#define DEFAULT_TIMEOUT_MS 30000
#define MAX_FILE_SIZE (16LL << 30)
/* Only a debug file without a build id is read whole, for its checksum. */
#define MAX_CHECKSUM_SIZE (1LL << 30)

enum {
	OP_PROBE,
	OP_COMPARE,
	OP_SLIM
};

struct extractor {
	struct sandbox sandbox;
};

/* The search for a file's debug file. */
struct debug_file_search {
	struct extractor *extractor;
	const struct extract_job *job;
	const struct slim_facts *wanted;
	struct extract_result *result;
	struct error *err;
	int fd;
	u64 size;
};

/* The child is a fork of the caller, so a function has the same address in both. */
static void describe(const struct sandbox_request *request, struct slim_facts *facts,
		     struct buf *reply)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	extract_describer describer;
	size_t before = reply->len;

	if (facts->miss || !facts->table_size || request->payload.len != sizeof(describer) ||
	    elf_file_open(&file, request->files[0]))
		return;
	memcpy(&describer, request->payload.data, sizeof(describer));
	describer(&file, reply);
	facts->table_size += (u32)(reply->len - before);
}

/* A reply is the blob and the table, if any, and then the facts. */
static void serve(struct sandbox_request *request, struct buf *reply)
{
	struct slim_facts facts;

	if (request->op == OP_PROBE)
		slim_probe(request->files[0], (u32)request->argument, &facts);
	else if (request->op == OP_COMPARE)
		slim_compare(request->files[0], request->files[1], &facts);
	else
		slim_make(request->files[0], request->files[1], (u32)request->argument, &facts,
			  reply);
	describe(request, &facts, reply);
	buf_add(reply, &facts, sizeof(facts));
}

struct error *extractor_create(unsigned int timeout_ms, struct extractor **ret)
{
	*ret = calloc(1, sizeof(**ret));
	if (!*ret)
		return error_oom();
	(*ret)->sandbox.handler = serve;
	(*ret)->sandbox.timeout_ms = timeout_ms ?: DEFAULT_TIMEOUT_MS;
	return NULL;
}

void extractor_destroy(struct extractor *extractor)
{
	if (extractor)
		sandbox_stop(&extractor->sandbox);
	free(extractor);
}

static struct error *ask(struct extractor *extractor, const struct sandbox_call *call,
			 struct slim_facts *facts, struct buf *blob)
{
	enum sandbox_outcome outcome;
	struct error *err = sandbox_call(&extractor->sandbox, call, blob, &outcome);
	struct build_id id;

	if (outcome == SANDBOX_TIMED_OUT) {
		*facts = (struct slim_facts){ .miss = NSD_MISS_TIMEOUT,
					      .detail = "parsing it took too long" };
		return err;
	}
	if (outcome || blob->len < sizeof(*facts)) {
		*facts = (struct slim_facts){
			.miss = NSD_MISS_MALFORMED,
			.detail = "it crashed the parser, or used up its memory"
		};
		return err;
	}
	blob->len -= sizeof(*facts);
	memcpy(facts, blob->data + blob->len, sizeof(*facts));
	id = facts->build_id;
	build_id_set(&facts->build_id, id.bytes, id.size);
	facts->miss = min(facts->miss, (u32)NSD_MISS_FAILED);
	facts->detail[sizeof(facts->detail) - 1] = '\0';
	facts->link[sizeof(facts->link) - 1] = '\0';
	if (strchr(facts->link, '/'))
		facts->link[0] = '\0';
	return err;
}

static struct error *probe(struct extractor *extractor, int fd, u32 flags, struct stat *status,
			   struct slim_facts *facts)
{
	struct sandbox_call call = {
		.op = OP_PROBE, .argument = flags, .nr_files = 1, .fds = { fd }
	};
	CLEANUP(buf_deinit) struct buf reply = { 0 };

	if (fstat(fd, status)) {
		*facts = (struct slim_facts){ .miss = NSD_MISS_FAILED,
					      .detail = "it cannot be examined" };
	} else if (!S_ISREG(status->st_mode)) {
		*facts = (struct slim_facts){ .miss = NSD_MISS_NOT_REGULAR,
					      .detail = "it is not a regular file" };
	} else if (status->st_size > (flags & SLIM_WANT_CRC ? MAX_CHECKSUM_SIZE : MAX_FILE_SIZE)) {
		*facts = (struct slim_facts){ .miss = NSD_MISS_TOO_LARGE,
					      .detail = "it is too large" };
	} else {
		call.sizes[0] = (u64)status->st_size;
		return ask(extractor, &call, facts, &reply);
	}
	return NULL;
}

static void note_refusal(struct debug_file_search *search, const char *path, const char *why)
{
	if (!search->result->detail[0])
		snprintf(search->result->detail, sizeof(search->result->detail),
			 "the debug file %.80s was refused: %.50s", path, why);
}

/* Takes @fd over. */
static void try_debug_file(struct debug_file_search *search, int fd, const char *path)
{
	const struct slim_facts *wanted = search->wanted;
	bool by_id = wanted->build_id.size;
	struct slim_facts facts;
	struct stat status;

	if (fd < 0) {
		if (errno == EMEDIUMTYPE)
			note_refusal(search, path, "it is not a regular file");
		return;
	}
	search->err = probe(search->extractor, fd, by_id ? 0 : SLIM_WANT_CRC, &status, &facts);
	if (facts.miss) {
		note_refusal(search, path, facts.detail);
	} else if (by_id ? !build_id_matches(&facts.build_id, &wanted->build_id) :
			   facts.crc != wanted->link_crc) {
		note_refusal(search, path, "it belongs to another build");
	} else if (facts.has_dwarf || (facts.has_symtab && !wanted->has_code) ||
		   (facts.has_symtab && !wanted->has_symtab)) {
		search->result->detail[0] = '\0';
		search->size = (u64)status.st_size;
		search->fd = fd;
		return;
	}
	close(fd);
}

static PRINTF(2, 3) void try_path(struct debug_file_search *search, const char *fmt, ...)
{
	const struct extract_job *job = search->job;
	char path[PATH_MAX];
	va_list args;
	int len;

	if (search->fd >= 0 || search->err)
		return;
	va_start(args, fmt);
	len = vsnprintf(path, sizeof(path), fmt, args);
	va_end(args);
	if (len < 0 || (size_t)len >= sizeof(path))
		return;
	if (job->open_debug)
		try_debug_file(search, job->open_debug(job->context, path), path);
	else if (job->root_fd >= 0)
		try_debug_file(search, open_regular(job->root_fd, path), path);
}

/* Looks in the system whose root is the first @root_len bytes of @path. */
static void search_system(struct debug_file_search *search, const char *path, int root_len)
{
	const char *link = search->wanted->link, *inside = path + root_len;
	const char *slash = strrchr(inside, '/');
	const char *tree = text_skip_prefix(inside, "/app/") ? "/app" : "/usr";
	int dir_len = slash ? (int)(slash - inside) : 0;

	if (search->wanted->build_id.size) {
		CLEANUP(buf_deinit) struct buf id = { 0 };

		build_id_add_path(&id, &search->wanted->build_id);
		try_path(search, "%.*s/usr/lib/debug/%s.debug", root_len, path, buf_str(&id));
		if (!strcmp(tree, "/app"))
			try_path(search, "%.*s/app/lib/debug/%s.debug", root_len, path,
				 buf_str(&id));
	}
	if (!*link || !slash)
		return;
	if (strcmp(link, slash + 1) != 0)
		try_path(search, "%.*s/%s", root_len + dir_len, path, link);
	try_path(search, "%.*s/.debug/%s", root_len + dir_len, path, link);
	try_path(search, "%.*s/usr/lib/debug%.*s/%s", root_len, path, dir_len, inside, link);
	/* Flatpak's layout, and that of packages from before /lib moved into /usr. */
	if (dir_len >= 4 && !strncmp(inside, tree, 4) && inside[4] == '/')
		try_path(search, "%.*s%s/lib/debug%.*s/%s", root_len, path, tree, dir_len - 4,
			 inside + 4, link);
}

static void find_debug_file(struct debug_file_search *search)
{
	const struct extract_job *job = search->job;
	const char *path = job->path ?: "";
	size_t deployment = ostree_prefix_len(path);

	if (deployment) {
		search_system(search, path, (int)deployment);
		search_system(search, path + deployment, 0);
	} else {
		search_system(search, path, 0);
	}
	if (search->fd < 0 && !search->err && job->open_by_id && search->wanted->build_id.size)
		try_debug_file(search, job->open_by_id(job->context, &search->wanted->build_id),
			       "with its build ID");
}

static bool was_written(int fd, const struct stat *before)
{
	struct stat now;

	return fstat(fd, &now) || now.st_size != before->st_size ||
	       now.st_mtim.tv_sec != before->st_mtim.tv_sec ||
	       now.st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

static struct error *make_blob(struct extractor *extractor, const struct extract_job *job,
			       const struct stat *status, struct slim_facts *facts,
			       struct extract_result *result)
{
	struct debug_file_search search = {
		.extractor = extractor, .job = job, .wanted = facts, .result = result, .fd = -1
	};
	struct sandbox_call call = { .op = OP_SLIM, .argument = job->flags };
	struct error *err;

	if (!facts->has_symtab || ((job->flags & EXTRACT_LINES) && !facts->has_dwarf))
		find_debug_file(&search);
	if (job->describe)
		call.payload = (struct slice){ .at = (const char *)&job->describe,
					       .len = sizeof(job->describe) };
	call.nr_files = search.fd < 0 ? 1 : 2;
	call.fds[0] = job->fd;
	call.sizes[0] = (u64)status->st_size;
	call.fds[1] = search.fd;
	call.sizes[1] = search.size;
	err = search.err ?: ask(extractor, &call, facts, &result->blob);
	if (!err && facts->miss && facts->miss != NSD_MISS_TIMEOUT && search.fd >= 0) {
		note_refusal(&search, "with its symbols", facts->detail);
		call.nr_files = 1;
		err = ask(extractor, &call, facts, &result->blob);
	}
	close_fd(&search.fd);
	if (was_written(job->fd, status))
		*facts = (struct slim_facts){ .miss = NSD_MISS_CHANGED,
					      .detail = "it changed while it was read" };
	return err;
}

struct error *extractor_run(struct extractor *extractor, const struct extract_job *job,
			    struct extract_result *result)
{
	struct slim_facts facts;
	struct stat status;
	struct error *err = probe(extractor, job->fd, 0, &status, &facts);

	*result = (struct extract_result){ .build_id = facts.build_id,
					   .has_code = facts.has_code,
					   .has_dwarf = facts.has_dwarf,
					   .has_symtab = facts.has_symtab };
	if (!err && !facts.miss &&
	    (job->flags & (EXTRACT_ID_ONLY | EXTRACT_TABLE)) != EXTRACT_ID_ONLY)
		err = make_blob(extractor, job, &status, &facts, result);
	result->miss = facts.miss;
	if (facts.detail[0])
		snprintf(result->detail, sizeof(result->detail), "%s", facts.detail);
	if (err || result->miss)
		buf_deinit(&result->blob);
	else if (facts.table_size <= result->blob.len)
		result->table_size = facts.table_size;
	return err;
}

bool extractor_tells_apart(struct extractor *extractor, int first, int second)
{
	struct sandbox_call call = { .op = OP_COMPARE, .nr_files = 2, .fds = { first, second } };
	CLEANUP(buf_deinit) struct buf reply = { 0 };
	struct slim_facts facts;
	struct stat status;
	struct error *err;
	bool failed;

	for (int i = 0; i < 2; i++) {
		if (fstat(call.fds[i], &status))
			return true;
		call.sizes[i] = (u64)status.st_size;
	}
	err = ask(extractor, &call, &facts, &reply);
	failed = err;
	error_free(err);
	return failed || facts.differ;
}
