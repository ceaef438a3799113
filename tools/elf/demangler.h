/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Demangles names that came without a file, in a sandbox. */
#ifndef NSDUMP_ELF_DEMANGLER_H
#define NSDUMP_ELF_DEMANGLER_H

#include "base/buf.h"
#include "base/error.h"

/* Each name ends with a NUL, in both. @names is empty if one of them crashed the demangler. */
struct error *demangle_all(const struct buf *symbols, struct buf *names);

#endif
