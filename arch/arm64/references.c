// SPDX-License-Identifier: GPL-2.0-or-later
/* Where code refers to other code, found without following it. */
#include <string.h>

#include "arch/arm64/arm64.h"
#include "arch/arm64/lower.h"

#define PAGE_BYTES 4096

void arm64_scan_references(const u8 *code, size_t size, u64 address, bool is_fixed,
			   reference_visitor *found, void *context)
{
	u64 pages[32] = { 0 }; /* what the last adrp left in each register */

	for (size_t at = 0; at + sizeof(u32) <= size; at += sizeof(u32)) {
		u64 here = address + at;
		u32 word;

		memcpy(&word, code + at, sizeof(word));
		s64 distance = signed_field(word, 23, 5) * 4 + field(word, 30, 29);

		if ((word & 0x7c000000) == 0x14000000) /* b, bl */
			found(here, here + signed_field(word, 25, 0) * 4, true, context);
		else if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
			found(here, here + signed_field(word, 23, 5) * 4, true,
			      context);			    /* b.cc, cbz */
		else if ((word & 0x7e000000) == 0x36000000) /* tbz */
			found(here, here + signed_field(word, 18, 5) * 4, true, context);
		else if ((word & 0x9f000000) == 0x10000000) /* adr */
			found(here, here + distance, false, context);
		else if ((word & 0x9f000000) == 0x90000000) /* adrp */
			pages[field(word, 4, 0)] =
				(here & -(u64)PAGE_BYTES) + distance * PAGE_BYTES;
		else if ((word & 0xffc00000) == 0x91000000) /* add */
			found(here, pages[field(word, 9, 5)] + field(word, 21, 10), false, context);
	}
}
