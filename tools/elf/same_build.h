/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Some builds give different programs one build id. For use inside the sandbox. */
#ifndef NSDUMP_ELF_SAME_BUILD_H
#define NSDUMP_ELF_SAME_BUILD_H

#include "elf/elf_file.h"

/* False if the two contradict each other. Either may be stripped, slim or a debug file. */
bool may_be_same_build(const struct elf_file *a, const struct elf_file *b);

#endif
