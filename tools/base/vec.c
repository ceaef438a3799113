// SPDX-License-Identifier: LGPL-2.1-or-later
#include "base/vec.h"

bool vec_grow(void *array, size_t *cap, size_t len, size_t more, size_t element_size)
{
	size_t wanted;
	void *grown;

	if (__builtin_add_overflow(len, more, &wanted))
		return false;
	wanted = max(wanted, *cap ? *cap * 2 : 4);
	grown = reallocarray(*(void **)array, wanted, element_size);
	if (!grown)
		return false;
	*(void **)array = grown;
	*cap = wanted;
	return true;
}
