/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The third stage: the value in each register and stack slot at each instruction. */
#pragma once

#include "util/ssa/cfg.h"
#include "util/ssa/value.h"

/* Arguments are passed in registers below this. */
#define TRACE_ARGUMENT_REGS 16

/* A place is a register or, from REG_COUNT on, a stack slot. */
struct write {
	struct value value;
	u32 place;
};

/* A word that an instruction loads or stores. */
struct transfer {
	struct value address, value;
	u32 at;
	bool is_store;
};

/* What one instruction did. */
struct step {
	struct value addresses[INSN_MAX_MEM];
	struct value base, index; /* the registers of the first operand */
	struct value target;	  /* of an indirect jump or call */
	struct value zero_tested; /* what a branch compares with zero, if anything */
	struct value *registers;  /* TRACE_ARGUMENT_REGS of them, before a call or a return */
	u32 first_write, write_end;
	u32 first_transfer, transfer_end;
};

struct trace {
	const struct code *code;
	const struct cfg *cfg;
	struct graph graph;
	struct step *steps; /* for each instruction */
	GArray *writes, *transfers;

	/* Both are offsets from the CFA, in order. */
	GArray *slots;	 /* of the words that are followed */
	GArray *escapes; /* whose address is passed on, so that a call may change what is there */

	u32 place_count;
	struct value *entry;	  /* the places as the function is entered */
	struct value *ins, *outs; /* and as each block is entered and left */
	size_t state_capacity;
	struct lanes *lanes; /* see lanes.h; NULL without vector code */
};

/* One trace serves function after function, and keeps its buffers. */
void trace_init(struct trace *trace);
void trace_deinit(struct trace *trace);

/* Run to a fixed point. False if the function is too large. */
bool trace_run(struct trace *trace, const struct cfg *cfg);

/* How many of these ordered offsets are below @offset. */
u32 offsets_below(const GArray *offsets, s64 offset);
/* The place of the slot at @offset from the CFA, or NONE. */
u32 trace_slot_place(const struct trace *trace, s64 offset);
/* Whether the frame at @offset may be part of an object whose address was passed on. */
bool trace_is_escaped(const struct trace *trace, s64 offset);

/* What @reg holds just before instruction @at. */
struct value trace_register_before(const struct trace *trace, u32 at, u8 reg);

static inline struct value *trace_in(const struct trace *trace, u32 block)
{
	return &trace->ins[(size_t)block * trace->place_count];
}

static inline struct value *trace_out(const struct trace *trace, u32 block)
{
	return &trace->outs[(size_t)block * trace->place_count];
}

/* The values that a phi or a select chooses from, and the instruction at which each is chosen. */
u32 trace_input_count(const struct trace *trace, const struct node *node);
struct value trace_input(const struct trace *trace, const struct node *node, u32 index, u32 *at);

/* execute.c: apply instruction @index to @state, and note what it did in its step. */
struct execution {
	struct trace *trace;
	struct value *state;
	GArray *new_slots, *new_escapes; /* found on the way, in any order */
	struct value zero_tested;	 /* what the flags compare with zero, if anything */
};

void trace_execute(struct execution *execution, u32 index);

/* strides.c: fill in each node's root, first and stride. */
void trace_find_strides(struct trace *trace);

/* jump_table.c: add to @tables what the indirect jumps go through. False if there was nothing new.
 */
bool trace_find_jump_tables(const struct trace *trace, GArray *tables);
GArray *jump_tables_new(void);
