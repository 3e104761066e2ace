// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Each page fault is on early.count, until there is a file "late"; then it is on late.count, four
 * times as often. It ends once there is a file "end", or its parent has gone. It mostly sleeps.
 */
#include <sys/mman.h>
#include <unistd.h>

#define PAGE 65536

struct early {
	long unused, count;
};

struct late {
	long count;
};

__attribute__((noipa)) static void touch_early(struct early *early)
{
	early->count = 1;
}

__attribute__((noipa)) static void touch_late(struct late *late)
{
	late->count = 1;
}

int main(void)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (pid_t parent = getppid(); access("end", F_OK) && getppid() == parent; usleep(10000)) {
		int is_late = !access("late", F_OK);

		for (int i = 0; i < (is_late ? 4 : 1); i++) {
			madvise(page, PAGE, MADV_DONTNEED);
			if (is_late)
				touch_late(page);
			else
				touch_early(page);
		}
	}
	return 0;
}
