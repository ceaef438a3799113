/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads call frame information into rules. For use inside the sandbox. */
#ifndef NSDUMP_ELF_CFI_H
#define NSDUMP_ELF_CFI_H

#include <elfutils/libdw.h>

#include "elf/unwind_rule.h"

/* False if @cfi, which may be NULL, has nothing for @address. */
bool cfi_find_rule(Dwarf_CFI *cfi, u16 machine, u64 address, struct unwind_rule *rule);

#endif
