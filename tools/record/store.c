// SPDX-License-Identifier: GPL-2.0-or-later
#include "record/store.h"

void store_put_data(struct store *store, struct nsd_file *file, struct job_result *result)
{
	const char *data = result->data;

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
