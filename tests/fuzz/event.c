// SPDX-License-Identifier: GPL-2.0-or-later
/* Event strings, through to a whole plan, on the machine that has the most rules. */
#include <stdlib.h>

#include "tests/support/fake_host.h"
#include "util/record/plan.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct fake_host *fake;

static void remove_host(void)
{
	fake_host_destroy(fake);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
	struct plan_options options = { .events = (const char *[]){ text, NULL } };
	g_autoptr(GError) error = NULL;

	if (!fake) {
		fake = fake_host_create(FAKE_ALDER_LAKE);
		atexit(remove_host);
	}
	g_autoptr(plan_t) plan = plan_create(&fake->host, &options, &error);

	g_assert(!plan != !error);
	return 0;
}
