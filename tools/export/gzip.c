// SPDX-License-Identifier: GPL-2.0-or-later
#include "export/gzip.h"

#include <zlib.h>

#define GZIP_WINDOW (15 + 16)
#define GZIP_STEP ((size_t)64 << 10)

void gzip_add(struct buf *out, const struct buf *plain)
{
	z_stream gzip = { .next_in = (Bytef *)plain->data };
	int result = Z_OK;

	if (plain->failed || deflateInit2(&gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8,
					  Z_DEFAULT_STRATEGY) != Z_OK) {
		out->failed = true;
		return;
	}
	while (result == Z_OK) {
		size_t left = plain->len - gzip.total_in;

		gzip.avail_in = (uInt)min(left, GZIP_STEP);
		gzip.next_out = (Bytef *)buf_reserve(out, GZIP_STEP);
		gzip.avail_out = GZIP_STEP;
		result = deflate(&gzip, left > GZIP_STEP ? Z_NO_FLUSH : Z_FINISH);
		out->len += GZIP_STEP - gzip.avail_out;
	}
	out->failed |= result != Z_STREAM_END;
	deflateEnd(&gzip);
}
