/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The machine code of the tiny JITs. */
#ifndef NSDUMP_TESTS_RECORD_CODE_H
#define NSDUMP_TESTS_RECORD_CODE_H

/* void count_down(long rounds), with a frame. */
#if defined(__aarch64__)
static const unsigned int code[] = { 0xa9bf7bfd, 0x910003fd, 0xf1000400,
				     0x54ffffe1, 0xa8c17bfd, 0xd65f03c0 };
#else
static const char code[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
#endif

#endif
