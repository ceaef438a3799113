/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Growable arrays. All zeros is an empty one. */
#ifndef NSDUMP_BASE_VEC_H
#define NSDUMP_BASE_VEC_H

#include "base/util.h"

#define VEC(type)           \
	struct {            \
		type *at;   \
		size_t len; \
		size_t cap; \
	}

struct string_list {
	const char **at;
	size_t len, cap;
};

/* Makes room for @n more elements. These two give false when memory runs out. */
#define vec_reserve(v, n)                      \
	((v)->cap - (v)->len >= (size_t)(n) || \
	 vec_grow(&(v)->at, &(v)->cap, (v)->len, (n), sizeof(*(v)->at)))
#define vec_push(v, ...) (vec_reserve(v, 1) && ((v)->at[(v)->len++] = (__VA_ARGS__), true))

#define vec_deinit(v) (free((v)->at), (v)->at = NULL, (v)->len = (v)->cap = 0)
#define vec_sort(v, cmp) ((v)->len ? qsort((v)->at, (v)->len, sizeof(*(v)->at), cmp) : (void)0)

/* Declares @it, a pointer to each element in turn. */
#define vec_for_each(it, v) for (__auto_type it = (v)->at; it && it < (v)->at + (v)->len; it++)

bool vec_grow(void *array, size_t *cap, size_t len, size_t more, size_t element_size);

#endif
