/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * CPython's frames. From 3.11 on a call between Python functions leaves no trace on the native
 * stack, so a BPF program reads them at the moment of the sample.
 */
#ifndef NSDUMP_STACKS_PYTHON_PYTHON_H
#define NSDUMP_STACKS_PYTHON_PYTHON_H

#include "stacks/runtime.h"

extern const struct runtime python_runtime;

#endif
