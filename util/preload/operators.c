// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * C++'s operator new and delete. The usual ones call malloc and free, but jemalloc's and tcmalloc's
 * do not. Each is passed on, and sends an event only if nothing beneath it has. No state is held
 * across the call of a new, since that may throw.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "util/preload/events.h"

/* Every form takes up to three words: a size or an address, then an alignment, a size or a tag. */
typedef void *new_operator(size_t size, size_t second, size_t third);
typedef void delete_operator(void *address, size_t second, size_t third);

struct form {
	const char *name;
	void *_Atomic next;
	_Atomic bool is_resolved;
};

/* NULL if the only C++ in the process came by dlopen(), and so is not in the global scope. */
static void *next_of(struct form *form)
{
	if (!form->is_resolved) {
		bool was_busy = hook_state.is_busy;

		hook_state.is_busy = true;
		form->next = dlsym(RTLD_NEXT, form->name);
		/* The message of a failure is not the program's to find. */
		while (!form->next && dlerror())
			;
		hook_state.is_busy = was_busy;
		form->is_resolved = true;
	}
	return form->next;
}

/* The operator that @caller would have had without us. Only that knows how to throw. */
static new_operator *local_operator(const struct form *form, const void *caller)
{
	Dl_info own, other;
	const char *files[] = { dladdr(caller, &other) ? other.dli_fname : NULL, "libstdc++.so.6",
				"libc++.so.1" };

	dladdr(form, &own);
	for (size_t i = 0; i < sizeof(files) / sizeof(*files); i++) {
		void *handle = dlopen(files[i], RTLD_LAZY | RTLD_NOLOAD);
		void *found = handle ? dlsym(handle, form->name) : NULL;

		/* After a tail call from one operator to another, the caller is this library. */
		if (found && dladdr(found, &other) && other.dli_fbase != own.dli_fbase)
			return found;
	}
	return NULL;
}

static void *call_new(struct form *form, const size_t words[3], bool is_aligned, const void *caller)
{
	uint64_t before = hook_state.allocations;
	new_operator *next = next_of(form);

	if (!next) {
		void *address = is_aligned ? aligned_alloc(words[1], words[0]) : malloc(words[0]);

		if (address)
			return address;
		next = local_operator(form, caller);
		if (!next)
			abort();
	}
	void *address = next(words[0], words[1], words[2]);

	if (hook_state.allocations == before && !hook_state.is_busy) {
		hook_state.is_busy = true;
		events_alloc(address, words[0]);
		hook_state.is_busy = false;
	}
	return address;
}

static void call_delete(struct form *form, void *address, size_t second, size_t third)
{
	delete_operator *next = next_of(form);
	const void *outer = hook_state.announced;

	if (address != outer && !hook_state.is_busy) {
		hook_state.is_busy = true;
		events_free(address);
		hook_state.is_busy = false;
	}
	hook_state.announced = address;
	if (next)
		next(address, second, third);
	else
		free(address);
	hook_state.announced = outer;
}

#define NEW(symbol, is_aligned)                                                                    \
	EXPORT new_operator symbol;                                                                \
	void *symbol(size_t size, size_t second, size_t third)                                     \
	{                                                                                          \
		static struct form form = { #symbol };                                             \
                                                                                                   \
		return call_new(&form, (size_t[]){ size, second, third }, is_aligned,              \
				__builtin_return_address(0));                                      \
	}

#define DELETE(symbol)                                                                             \
	EXPORT delete_operator symbol;                                                             \
	void symbol(void *address, size_t second, size_t third)                                    \
	{                                                                                          \
		static struct form form = { #symbol };                                             \
                                                                                                   \
		call_delete(&form, address, second, third);                                        \
	}

/* The names are the Itanium ABI's: nw and dl are for one object, na and da for an array. */
#define FORMS(new, delete)                                                                         \
	NEW(new##m, false)                                                                         \
	NEW(new##mRKSt9nothrow_t, false)                                                           \
	NEW(new##mSt11align_val_t, true)                                                           \
	NEW(new##mSt11align_val_tRKSt9nothrow_t, true)                                             \
	DELETE(delete##Pv)                                                                         \
	DELETE(delete##Pvm)                                                                        \
	DELETE(delete##PvRKSt9nothrow_t)                                                           \
	DELETE(delete##PvSt11align_val_t)                                                          \
	DELETE(delete##PvmSt11align_val_t)                                                         \
	DELETE(delete##PvSt11align_val_tRKSt9nothrow_t)

FORMS(_Znw, _Zdl)
FORMS(_Zna, _Zda)
