/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How to get from each address of one ELF file to its caller. libdw reads the call frame
 * information, and what it says of an address is kept. For one thread at a time.
 */
#pragma once

#include "arch/arch.h"
#include "util/image/image.h"

/* One operation of a DWARF expression. */
struct unwind_op {
	u8 atom;
	u64 number, number2;
};

/* Where a value is found. */
struct unwind_place {
	enum {
		UNWIND_NOWHERE,
		UNWIND_IN_REG,	   /* it is @reg plus @offset */
		UNWIND_IN_FRAME,   /* it is stored at the CFA plus @offset */
		UNWIND_EXPRESSION, /* it is stored where @ops say */
		UNWIND_COMPUTED,   /* it is what @ops give */
	} kind : 8;
	u8 reg;
	u8 op_count;
	u8 restores; /* of a saved register: which one */
	s32 offset;
	struct unwind_op *ops;
};

struct unwind_rule {
	/* Of a return address: a call ends there. @callee is that of a direct one, else 0. */
	bool follows_call;
	u64 callee;

	bool is_outermost;    /* the thread, or its use of this stack, began here */
	bool is_signal_frame; /* the "caller" was interrupted, and made no call */
	struct unwind_place cfa, return_address;
	u8 saved_count;
	struct unwind_place saved[];
};

struct elf_file;
struct unwind_table;

/*
 * Each gives NULL unless there is an ELF file of @arch. The first borrows @fd, and reads it without
 * a mapping, which would kill the recorder if the file were cut short. The second takes @file over.
 */
struct unwind_table *unwind_table_of_fd(int fd, const struct arch *arch);
struct unwind_table *unwind_table_of_file(struct elf_file *file, const struct arch *arch);
struct unwind_table *unwind_table_of_image(struct image *image, const struct arch *arch);
/* Accepts NULL. */
void unwind_table_destroy(struct unwind_table *table);

/* The address of the code at @offset in the file. False if there is none. */
bool unwind_table_address(const struct unwind_table *table, u64 offset, u64 *address);

/*
 * The rule for a task that has stopped at @address or, with @is_return, is in a call that returns
 * there. Its CFA is UNWIND_NOWHERE if the file does not say.
 */
const struct unwind_rule *unwind_table_rule(struct unwind_table *table, u64 address,
					    bool is_return);
/* Where the last function that starts at or before @address does so; 0 if that is not known. */
u64 unwind_table_function(struct unwind_table *table, u64 address);
/* The length of the call that starts at @address, or 0 if there is none. */
u8 unwind_table_call_length(struct unwind_table *table, u64 address);
