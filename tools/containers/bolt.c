// SPDX-License-Identifier: LGPL-2.1-or-later
#include "containers/bolt.h"

#include "base/cursor.h"
#include "base/slice.h"

#define MAGIC 0xed0cdaed
#define VERSION 2
#define PAGE_BRANCH 0x1
#define PAGE_LEAF 0x2
#define ELEMENT_BUCKET 0x1

#define ALLOWANCE (64U << 20)
#define DEPTH_MAX 16
#define PAGE_SIZE_MIN 1024
#define PAGE_SIZE_MAX 65536

/* The file has the machine's byte order. */
struct page_header {
	u64 id;
	u16 flags;
	u16 count;
	u32 overflow; /* further pages that belong to this one */
};

/* Without a root page, its one page follows. */
struct bucket_header {
	u64 root;
	u64 sequence;
};

/* The first two pages take turns. */
struct meta_page {
	struct page_header header;
	u32 magic, version, page_size, flags;
	struct bucket_header outermost;
	u64 free_list, pages, transaction;
	u64 checksum;
};

struct element {
	struct slice key;
	struct slice value; /* on a leaf */
	u32 flags; /* likewise */
	u64 child; /* on a branch */
};

struct key_search {
	const char *key; /* NULL lists the keys */
	u32 flags;
	struct buf result;
	bool found;
};

static u64 fnv1a(const u8 *at, const u8 *end)
{
	u64 hash = 0xcbf29ce484222325;

	for (; at < end; at++)
		hash = (hash ^ *at) * 0x100000001b3;
	return hash;
}

static bool read_meta(int fd, u32 offset, struct meta_page *meta)
{
	return pread(fd, meta, sizeof(*meta), offset) == sizeof(*meta) && meta->magic == MAGIC &&
	       meta->version == VERSION && meta->page_size >= PAGE_SIZE_MIN &&
	       meta->page_size <= PAGE_SIZE_MAX &&
	       meta->checksum == fnv1a((u8 *)&meta->magic, (u8 *)&meta->checksum);
}

bool bolt_begin(struct bolt *bolt, int fd)
{
	struct meta_page first, second;
	bool has_first = read_meta(fd, 0, &first);

	/* One of the two may be half written. */
	if (read_meta(fd, has_first ? first.page_size : (u32)getpagesize(), &second) &&
	    (!has_first || second.transaction > first.transaction))
		first = second;
	else if (!has_first)
		return false;
	*bolt = (struct bolt){ .fd = fd,
			       .page_size = first.page_size,
			       .transaction = first.transaction,
			       .root = first.outermost.root,
			       .allowance = ALLOWANCE };
	return true;
}

bool bolt_is_current(const struct bolt *bolt)
{
	struct bolt now;

	return bolt_begin(&now, bolt->fd) && now.transaction == bolt->transaction;
}

/* Appends @size bytes of the run of pages that begins with page @id. */
static bool read_more(struct bolt *bolt, u64 id, u64 size, struct buf *page)
{
	char *to = size <= bolt->allowance && id <= UINT32_MAX ? buf_reserve(page, size) : NULL;

	if (!to)
		return false;
	bolt->allowance -= size;
	if (pread(bolt->fd, to, size, (off_t)(id * bolt->page_size + page->len)) != (ssize_t)size)
		return false;
	page->len += size;
	return true;
}

static bool read_page(struct bolt *bolt, u64 id, struct buf *page)
{
	struct page_header header;

	if (!read_more(bolt, id, bolt->page_size, page))
		return false;
	memcpy(&header, page->data, sizeof(header));
	return header.id == id &&
	       (!header.overflow ||
		read_more(bolt, id, (u64)header.overflow * bolt->page_size, page));
}

/* @elements is at its description, from which its texts' offset counts. */
static bool take_element(struct cursor *elements, bool is_leaf, struct element *element)
{
	struct cursor texts = *elements;
	u32 offset;

	*element = (struct element){ .flags = is_leaf ? cursor_u32(elements) : 0 };
	offset = cursor_u32(elements);
	element->key.len = cursor_u32(elements);
	if (is_leaf)
		element->value.len = cursor_u32(elements);
	else
		element->child = cursor_u64(elements);
	cursor_take(&texts, offset, 1);
	element->key.at = cursor_take(&texts, element->key.len, 1);
	element->value.at = cursor_take(&texts, element->value.len, 1);
	return !elements->overrun && !texts.overrun;
}

static bool sorts_after(struct slice text, const char *key)
{
	size_t len = strlen(key);
	int order = memcmp(text.at, key, min(text.len, len));

	return order > 0 || (!order && text.len > len);
}

static bool visit_leaf(struct bolt *bolt, const struct element *element, struct key_search *search)
{
	if ((element->flags & ELEMENT_BUCKET) != search->flags)
		return true;
	if (search->key) {
		if (!search->found && slice_is(element->key, search->key)) {
			buf_add(&search->result, element->value.at, element->value.len);
			search->found = true;
		}
		return true;
	}
	/* Many elements can point at the same bytes. */
	if (element->key.len >= bolt->allowance)
		return false;
	bolt->allowance -= element->key.len;
	buf_add(&search->result, element->key.at, strnlen(element->key.at, element->key.len));
	buf_add_char(&search->result, '\0');
	return true;
}

static bool search_stored(struct bolt *bolt, u64 id, int depth, struct key_search *search);

/* False if it is damaged. */
static bool search_page(struct bolt *bolt, struct cursor page, int depth, struct key_search *search)
{
	const char *start = cursor_take(&page, 1, sizeof(struct page_header));
	struct page_header header;
	struct element element;
	u64 child = 0;

	if (!start)
		return false;
	memcpy(&header, start, sizeof(header));
	if (header.flags != PAGE_LEAF && header.flags != PAGE_BRANCH)
		return false;
	for (u32 i = 0; i < header.count; i++) {
		if (!take_element(&page, header.flags == PAGE_LEAF, &element))
			return false;
		if (header.flags == PAGE_LEAF) {
			if (!visit_leaf(bolt, &element, search))
				return false;
		} else if (!search->key) {
			if (!search_stored(bolt, element.child, depth + 1, search))
				return false;
		} else if (!i || !sorts_after(element.key, search->key)) {
			child = element.child;
		}
	}
	return !child || search_stored(bolt, child, depth + 1, search);
}

static bool search_stored(struct bolt *bolt, u64 id, int depth, struct key_search *search)
{
	CLEANUP(buf_deinit) struct buf page = { 0 };

	return depth < DEPTH_MAX && read_page(bolt, id, &page) &&
	       search_page(bolt, (struct cursor){ page.data, page.len }, depth, search);
}

static bool search_bucket(struct bolt *bolt, const struct buf *bucket, struct key_search search,
			  struct buf *result)
{
	struct cursor bytes = { bucket ? bucket->data : NULL, bucket ? bucket->len : 0 };
	u64 root = bucket ? cursor_u64(&bytes) : bolt->root;
	bool sound;

	if (bucket)
		cursor_u64(&bytes);
	sound = root ? search_stored(bolt, root, 0, &search) : search_page(bolt, bytes, 0, &search);
	buf_deinit(result);
	*result = search.result;
	return sound && !result->failed && (search.found || !search.key);
}

bool bolt_bucket(struct bolt *bolt, const struct buf *parent, const char *key, struct buf *bucket)
{
	return search_bucket(bolt, parent, (struct key_search){ key, ELEMENT_BUCKET }, bucket);
}

bool bolt_value(struct bolt *bolt, const struct buf *parent, const char *key, struct buf *value)
{
	return search_bucket(bolt, parent, (struct key_search){ .key = key }, value);
}

bool bolt_list(struct bolt *bolt, const struct buf *parent, struct buf *keys)
{
	return search_bucket(bolt, parent, (struct key_search){ .flags = ELEMENT_BUCKET }, keys);
}
