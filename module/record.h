/* SPDX-License-Identifier: GPL-2.0-only */
/* Laying out records. Every byte up to a record's size must be written: it goes to userspace. */
#ifndef NSD_RECORD_H
#define NSD_RECORD_H

#include <linux/kernel.h>
#include <linux/string.h>

#include <nsstatedump/abi.h>

static inline u32 nsd_padded(u32 size)
{
	return ALIGN(size, NSD_RECORD_ALIGN);
}

static inline void nsd_header_set(struct nsd_header *header, u16 id, u16 fixed_size, u32 size,
				  u64 timestamp)
{
	header->id = id;
	header->fixed_size = fixed_size;
	header->size = size;
	header->timestamp = timestamp;
}

/* The room that a text of @length characters takes. */
static inline u32 nsd_text_size(u32 length)
{
	return length ? nsd_padded(length + 1) : 0;
}

/* Puts @length characters at @offset in @record, and returns their span. @text may overlap. */
static inline struct nsd_span nsd_text_put(void *record, u32 offset, const char *text, u32 length)
{
	if (!length)
		return (struct nsd_span){};
	memmove(record + offset, text, length);
	memset(record + offset + length, 0, nsd_text_size(length) - length);
	return (struct nsd_span){ offset, length + 1 };
}

#endif
