// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/types/authorship.h"

#include "util/types/source.h"
#include "util/types/type_source.h"

enum author {
	AUTHOR_NOT_ASKED,
	AUTHOR_PROGRAM,
	AUTHOR_LIBRARY,
};

bool declaration_is_own(const struct declaration *declaration)
{
	struct type_source *source = declaration->source;

	if (!source || !source->ops->source_file || source->is_all_own)
		return true;
	return !source->is_runtime &&
	       !source_is_installed(source->ops->source_file(source, declaration->origin));
}

bool type_is_standard(struct type *type)
{
	if (type->language == LANGUAGE_C)
		return false;
	const char *name = type_name(type);

	if (g_str_has_prefix(name, "std::"))
		return true;
	if (type->language == LANGUAGE_CXX)
		return g_str_has_prefix(name, "__") && strstr(name, "::");
	/* Rust's tuples, slices and references are structs that belong to no crate. */
	return !g_ascii_isalpha(*name) || g_str_has_prefix(name, "core::") ||
	       g_str_has_prefix(name, "alloc::") || g_str_has_prefix(name, "dyn ");
}

bool type_is_own(struct type *type)
{
	struct declaration declaration = { type->source, { type->origin[0], type->origin[1] } };

	if (!type->author)
		type->author = !type_is_standard(type) && declaration_is_own(&declaration)
				       ? AUTHOR_PROGRAM
				       : AUTHOR_LIBRARY;
	return type->author == AUTHOR_PROGRAM;
}

static bool defines(struct image *image, const char *name)
{
	const struct symbol *symbol = image_symbol_named(image, name);

	return symbol && symbol->kind != SYMBOL_PLT && symbol->kind != SYMBOL_IMPORT;
}

/*
 * These are the entry points that the ABI asks of each. A static program has them too, and a main.
 * The library of `record --allocs` stands in for so much of libc that it counts as well.
 */
bool image_is_runtime(struct image *image)
{
	return image_kind(image) == IMAGE_USER && !defines(image, "main") &&
	       (defines(image, "__libc_start_main") || defines(image, "__tls_get_addr") ||
		defines(image, "__cxa_throw") ||
		(defines(image, "malloc") && defines(image, "execve")));
}
