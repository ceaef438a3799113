// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/store.h"

#include <sys/mman.h>

int store_keep_fd(struct store *store, int fd)
{
	if (store->fds >= store->fds_max)
		close_fd(&fd);
	store->fds += fd >= 0;
	return fd;
}

void store_close_fd(struct store *store, int *fd)
{
	store->fds -= *fd >= 0;
	close_fd(fd);
}

void store_put_data(struct store *store, struct nsd_file *file, struct job_result *result)
{
	char *data;

	if (!result->size)
		return;
	data = mmap(NULL, result->size, PROT_READ, MAP_PRIVATE, result->fd, 0);
	if (data == MAP_FAILED)
		return job_miss_errno(result);
	for (u64 done = 0; done < result->size;) {
		size_t size = min(result->size - done, SINK_PIECE);

		if (done && !store->breathe(store)) {
			job_miss(result, NSD_MISS_UNFINISHED, "");
			break;
		}
		if (!sink_piece(&store->sink, file->file_id, file->data_size, data + done, size)) {
			job_miss(result, NSD_MISS_TOO_LARGE, "it did not fit within --max-size");
			break;
		}
		file->data_size += size;
		done += size;
	}
	munmap(data, result->size);
}

void store_put_file(struct store *store, struct nsd_file file, const char *path,
		    const struct job_result *result)
{
	struct sink *sink = &store->sink;

	sink_begin(sink, NSD_FILE);
	file.miss = result->miss;
	file.build_id = sink_bytes(sink, result->build_id.bytes, result->build_id.size);
	file.path = sink_text(sink, path);
	file.detail = sink_text(sink, result->detail);
	sink_end(sink, &file);
}
