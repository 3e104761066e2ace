// SPDX-License-Identifier: GPL-2.0-or-later
/* Starting up: finding the functions to pass calls on to, and whether this program can be followed.
 */
#include "util/preload/hooks.h"

#include "util/preload/allocators.h"
#include "util/preload/cfi.h"
#include "util/preload/sandbox.h"
#include "util/preload/symbols.h"

THREAD_LOCAL struct hook_state hook_state;
struct next_functions next_functions;
bool hooks_have_started;

/* Why nothing of this process can be recorded, or ALLOC_MISS_NONE. */
static enum alloc_miss find_obstacle(void)
{
	/* Every sanitizer that replaces malloc has it. They judge a block by who called malloc. */
	if (find_definer(first_object(), "__sanitizer_get_allocated_size"))
		return ALLOC_MISS_SANITIZER;
	return cfi_is_available() ? ALLOC_MISS_NONE : ALLOC_MISS_LIBC;
}

static void begin_recording(void)
{
	enum alloc_miss obstacle = find_obstacle();

	if (obstacle) {
		channel_give_up(obstacle);
	} else if (find_definer(first_object(), "malloc") != own_object()) {
		/* It may be a wrapper that calls ours, so the recording goes on. */
		channel_notify(ALLOC_MISS_OWN_MALLOC, "");
	} else if (!allocators_redirect()) {
		channel_give_up(ALLOC_MISS_PROTECTED);
	} else {
		channel_notify(ALLOC_MISS_NONE, "");
	}
	if (channel_is_open())
		sandbox_hook_handles();
	events_begin_thread();
}

void hooks_find_next(void)
{
#define FIND_NEXT(name) next_functions.name = next_function(#name);
	if (!next_functions.malloc) {
		EXPORTED_FUNCTIONS(FIND_NEXT)
	}
}

/* It runs before there is a second thread, since creating one allocates. */
void hooks_start(void)
{
	hooks_find_next();
	if (!own_environment())
		return;
	hooks_have_started = true;
	hook_state.is_busy = true;
	if (channel_open(environment_value(own_environment(), PRELOAD_VARIABLE "=")))
		begin_recording();
	hook_state.is_busy = false;
}

__attribute__((constructor)) static void start_at_load(void)
{
	hooks_prepare();
	hooks_have_started = true;
	hook_state.is_busy = true;
	channel_follow_forks(events_begin_thread);
	hook_state.is_busy = false;
}
