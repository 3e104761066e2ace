// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/preload/unwind.h"

#include <errno.h>
#include <stdatomic.h>

#include "util/preload/cfi.h"
#include "util/preload/system.h"

#define CACHE_SIZE 16384
#define SMALLEST_PAGE 4096
#define KNOWN_PAGES 32
/* A larger step means that the tables do not describe this frame. */
#define MAX_FRAME_SIZE (64 << 20)
/* The kernel maps nothing else this near below the top of the first stack. */
#define FIRST_STACK_SIZE (8 << 20)
#define UNLIKELY_WORD 0x9e3779b9

/* The linker's bounds of this library. */
extern __attribute__((visibility("hidden"))) const char __ehdr_start[], _end[];
extern OPTIONAL char *first_stack_top __asm__("__libc_stack_end");

struct registers {
	uintptr_t pc, sp, fp;
};

/* Threads share it without a lock: halves from two writers do not pass the check. */
static struct {
	_Atomic uint64_t check, rule;
} cache[CACHE_SIZE];

static _Atomic uint64_t generation;
/* The numbers of pages of stack that this thread has found readable. */
static THREAD_LOCAL uintptr_t known_pages[KNOWN_PAGES];

#if defined(__x86_64__)
/* The frame pointer is read first, since the compiler may choose it for an output. */
#define READ_REGISTERS(at)                                                                         \
	__asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"                          \
			 : "=r"((at).pc), "=r"((at).sp), "=r"((at).fp))
#define RETURN_ADDRESS_MASK UINTPTR_MAX
#else
/* Clobbering the link register makes sure that it has been saved. */
#define READ_REGISTERS(at)                                                                         \
	__asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ."                                      \
			 : "=r"((at).pc), "=r"((at).sp), "=r"((at).fp)::"x30")
/* Pointer authentication signs the bits above. */
#define RETURN_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)
#endif

void unwind_forget(void)
{
	generation++;
}

uint64_t unwind_generation(void)
{
	return atomic_load_explicit(&generation, memory_order_relaxed);
}

static union frame_rule rule_before(uintptr_t pc, uint64_t salt)
{
	uint64_t key = mix_bits(pc ^ salt);
	__auto_type entry = &cache[key % CACHE_SIZE];
	union frame_rule rule = { .bits = atomic_load_explicit(&entry->rule,
							       memory_order_relaxed) };

	if (atomic_load_explicit(&entry->check, memory_order_relaxed) == (key ^ rule.bits))
		return rule;
	/* A call that never returns may be its function's last instruction. */
	rule = cfi_rule_at(pc - 1);
	atomic_store_explicit(&entry->rule, rule.bits, memory_order_relaxed);
	atomic_store_explicit(&entry->check, key ^ rule.bits, memory_order_relaxed);
	return rule;
}

/* Between here and the top, all of it is mapped. */
static bool is_on_first_stack(const void *address)
{
	uintptr_t top = (uintptr_t)first_stack_top, here = (uintptr_t)&top;

	return top - here < FIRST_STACK_SIZE && (uintptr_t)address - here < top - here;
}

/*
 * The tables may lead off the end of a stack. A coroutine's first frame is made by hand, with a
 * return address that no call has left, and a guard page may come right after it:
 *
 *	*--top = (uintptr_t)finish;
 *	*--top = (uintptr_t)start;
 */
static bool is_readable(const uintptr_t *word)
{
	uintptr_t page = (uintptr_t)word / SMALLEST_PAGE, *known = &known_pages[page % KNOWN_PAGES];

	if (*known == page)
		return page;
	if (!is_on_first_stack(word) && futex_wait(word, UNLIKELY_WORD, 0) != -EAGAIN)
		return false;
	*known = page;
	return true;
}

size_t unwind(uint64_t *frames, size_t capacity)
{
	uint64_t salt = unwind_generation() << 48;
	struct registers at;
	size_t depth = 0;

	READ_REGISTERS(at);
	while (depth < capacity) {
		union frame_rule rule = rule_before(at.pc, salt);
		uintptr_t cfa = (rule.is_from_fp ? at.fp : at.sp) + rule.cfa_offset;
		const uintptr_t *words = (const uintptr_t *)cfa;

		if (!rule.bits || cfa <= at.sp || cfa - at.sp > MAX_FRAME_SIZE ||
		    cfa % sizeof(*words) || !is_readable(words - rule.return_slot) ||
		    (rule.fp_slot && !is_readable(words - rule.fp_slot)))
			break;
		at.sp = cfa;
		at.pc = words[-rule.return_slot] & RETURN_ADDRESS_MASK;
		if (rule.fp_slot)
			at.fp = words[-rule.fp_slot];
		if (!at.pc)
			break;
		if (at.pc < (uintptr_t)__ehdr_start || at.pc >= (uintptr_t)_end)
			frames[depth++] = at.pc;
	}
	return depth;
}
