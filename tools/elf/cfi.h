/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads call frame information into rules. For use inside the sandbox. */
#ifndef NSDUMP_ELF_CFI_H
#define NSDUMP_ELF_CFI_H

#include "elf/unwind_builder.h"

void cfi_add_eh_frame(struct unwind_builder *builder);
void cfi_add_debug_frame(struct unwind_builder *builder, struct slice frames);

#endif
