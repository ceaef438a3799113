/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why frames have no name. */
#ifndef NSDUMP_SYMBOLS_MISS_H
#define NSDUMP_SYMBOLS_MISS_H

enum profile_miss {
	MISS_NONE,
	MISS_NO_MAPPING, /* the address is in no mapping that is known */
	MISS_NOT_FOUND, /* the file is not in the capture, and was not found afterwards */
	MISS_OTHER_BUILD, /* what was found is not the build that ran */
	MISS_BAD_FILE, /* damaged, not ELF, or past a limit */
	MISS_NO_SYMBOL, /* the file is there, but no symbol covers the address */
	MISS_NO_JIT_MAP,
	MISS_NO_KERNEL_SYMBOLS,
	MISS_UNNAMED_INPUT, /* the imported text had no name */
	MISS_AMBIGUOUS, /* different code was at the address at different times */
};

struct miss {
	enum profile_miss kind;
	const char *reason;
	const char *cure;
};

#endif
