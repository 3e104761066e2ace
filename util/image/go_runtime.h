/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The assembly code of Go's runtime moves between the stacks of goroutines and of threads, and its
 * call frame information does not say so. Above such a frame lie return addresses of earlier calls.
 */
#pragma once

#include <gelf.h>
#include <glib.h>

#include "util/image/image.h"

/* A new array of struct symbol, without names and by address. It is empty for other languages. */
GArray *go_runtime_assembly(Elf *elf);
