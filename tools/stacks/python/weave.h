/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Puts a sample's Python frames among its native ones. */
#ifndef NSDUMP_STACKS_PYTHON_WEAVE_H
#define NSDUMP_STACKS_PYTHON_WEAVE_H

#include "stacks/python/build.h"
#include "stacks/python/codes.h"
#include "stacks/runtime.h"

/*
 * The frames that one call of the interpreter's loop runs follow that call's native frame. @build
 * has the process's addresses. @stack is NULL if none was read.
 */
enum runtime_outcome python_weave(const struct python_build *build,
				  const struct python_stack *stack, struct python_codes *codes,
				  const struct runtime_sample *sample, struct runtime_chain *chain);

#endif
