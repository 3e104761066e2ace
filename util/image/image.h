/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * An image is one program, library, kernel or module: its bytes, its symbols and the way to its
 * debug info. Addresses are the image's own, as its symbols and DWARF give them. Files are opened
 * on first use. Every function here is thread-safe, and what it returns lives as long as the image.
 */
#pragma once

#include <glib.h>

#include "util/base/ints.h"

struct image;

enum image_kind {
	IMAGE_USER,
	IMAGE_KERNEL,
	IMAGE_MODULE,
};

/* The best that can be done with an image. */
enum image_state {
	IMAGE_HAS_DWARF,
	IMAGE_HAS_BTF,
	IMAGE_NO_DEBUG_INFO,
	IMAGE_UNREADABLE_DEBUG_INFO, /* a form that this libdw cannot read */
	IMAGE_WRONG_BUILD,	     /* only a file with another build id was found */
	IMAGE_NOT_FOUND,
	IMAGE_NOT_A_FILE, /* anonymous memory, generated code */
};

enum symbol_kind {
	SYMBOL_FUNCTION,
	SYMBOL_OBJECT,
	SYMBOL_PLT,    /* a stub, with the bare name of the function that it leads to */
	SYMBOL_IMPORT, /* what a module takes from elsewhere, at an address made up for it */
};

struct symbol {
	const char *name; /* as linked: mangled, without a version */
	u64 address, size;
	enum symbol_kind kind;
	bool is_local;
	bool is_dynamic; /* it is from the dynamic linker's table */
	/*
	 * STT_GNU_IFUNC: this code only picks the function that calls of the name reach, such as
	 * the memcpy for this CPU. It is also set on a stub that leads to such a function of its
	 * own image.
	 */
	bool is_indirect;
};

/* The dso's name in reports: "libc.so.6", "[kernel.kallsyms]", "[veth]". */
const char *image_name(struct image *image);
/* The folder that stands for the root of the recorded machine, or NULL. */
const char *image_symfs(struct image *image);
enum image_kind image_kind(struct image *image);
enum image_state image_state(struct image *image);
/* Why there are no types, and what to install or rebuild; NULL if there is nothing to say. */
const char *image_problem(struct image *image);
/* Whether only that text can explain it: a file that is in doubt, or a copy that was dropped. */
bool image_problem_is_unusual(struct image *image);
/* For a kernel or a module without DWARF: the package or file that has it. Else NULL. */
const char *image_dwarf_source(struct image *image);
/* The ELF machine; 0 if there is no code to read, or if it is not 64-bit little-endian. */
u16 image_machine(struct image *image);
/* Whether addresses can appear in the code as plain constants: a kernel, or a program without PIE.
 */
bool image_has_fixed_addresses(struct image *image);
/* The kernel that a module belongs to, else NULL. */
struct image *image_kernel(struct image *image);

/* The symbol that holds @address, or NULL. */
const struct symbol *image_symbol_at(struct image *image, u64 address);
/*
 * The same, but code that has no symbol, such as a stripped libc's memcpy, gets its extent from its
 * FDE. The name is then "", and nothing else here knows of that symbol.
 */
const struct symbol *image_extent_at(struct image *image, u64 address);
/* A global one if there is one, else the first. */
const struct symbol *image_symbol_named(struct image *image, const char *name);
/*
 * The one at @offset in the thread-local block, whose address is such an offset too; or NULL. Its
 * other names have the next values of @alias, from 0.
 */
const struct symbol *image_thread_local_at(struct image *image, u64 offset, size_t alias);
/* A new array of the names of all that starts at @address. The caller frees only the array. */
const char **image_names_at(struct image *image, u64 address, size_t *count);
/* Whether other images can link to what is at @address. */
bool image_exports(struct image *image, u64 address);
/* Whether a symbol at another address has the same name, as static ones may. */
bool image_shares_name(struct image *image, const struct symbol *symbol);
/* All of them, by address, one for each address. */
const struct symbol *image_symbols(struct image *image, size_t *count);

/* The bytes from @address to the end of its section, or NULL. A module's are relocated. */
const u8 *image_bytes(struct image *image, u64 address, size_t *size);

struct section {
	const char *name;
	u64 address, size;
	bool is_code, is_writable;
};

/* The @index-th of the sections that take memory at run time, by address; NULL past the last. */
const struct section *image_section(struct image *image, size_t index);
/* Sections that take memory at run time, or NULL. Thread-local ones are found by name only. */
const struct section *image_section_named(struct image *image, const char *name);
const struct section *image_section_at(struct image *image, u64 address);

/* What a pointer-sized word of the image holds once it is loaded. */
struct image_word {
	enum {
		WORD_ADDRESS,	 /* @value, which is 0 if @symbol is defined elsewhere */
		WORD_TLS_OFFSET, /* the offset from the thread pointer of a thread-local */
		WORD_TLS_MODULE, /* the first word of __tls_get_addr()'s argument */
		WORD_TLS_DESCRIPTOR,
	} kind;
	u64 value;	    /* for thread-locals, the offset in this image's block */
	const char *symbol; /* the relocation's, or NULL */
	bool is_import;	    /* @symbol is defined in another image */
};

/* Read the word at @address with its dynamic relocation, if it has one, applied. */
bool image_read_word(struct image *image, u64 address, struct image_word *word);

/* The size and alignment of an executable's thread-local block. False for a library. */
bool image_tls_block(struct image *image, u64 *size, u64 *alignment);

/* A way from the instructions in [start, end) to @target that the code does not show. */
struct hidden_edge {
	u64 start, end, target;
	enum {
		EDGE_LANDING_PAD,
		EDGE_JUMP_LABEL,
		EDGE_FIXUP,
		EDGE_WARNING, /* the trap at @start is a WARN, which goes on; no @target */
		EDGE_PATCH,   /* only from image_patches() */
	} kind;
	u8 target_size; /* of a patch */
};

/* Append the hidden edges that start in [@start, @end) to @edges. */
void image_hidden_edges(struct image *image, u64 start, u64 end, GArray *edges);
