/* SPDX-License-Identifier: GPL-2.0-only */
/* Names kernel addresses, so that a profiler need not read all of /proc/kallsyms. */
#ifndef NSD_SYMBOLS_H
#define NSD_SYMBOLS_H

#include <nsstatedump/abi.h>

int nsd_symbols_init(void);
void nsd_symbols_exit(void);

/* NSD_IOC_SYMBOL. It may sleep. */
long nsd_symbols_find(const struct nsd_symbol_args *args);

#endif
