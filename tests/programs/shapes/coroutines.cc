// SPDX-License-Identifier: GPL-2.0-or-later
/* A coroutine's variables live in its frame, whose members clang leaves without types. */
#include <coroutine>

#include "shapes.h"

struct Task {
	struct promise_type {
		long yielded;
		Task get_return_object() { return { std::coroutine_handle<promise_type>::from_promise(*this) }; }
		std::suspend_always initial_suspend() { return {}; }
		std::suspend_always final_suspend() noexcept { return {}; }
		std::suspend_always yield_value(long value) { yielded = value; return {}; }
		void unhandled_exception() {}
	};
	std::coroutine_handle<promise_type> handle;
};

struct Desk { long id; point *best; };

Task watch(Desk *desk, job &job)
{
	point *best = desk->best;

	for (;;) {
		co_yield job.priority * 3;
		co_yield best->z;
	}
}
