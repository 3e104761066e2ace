// SPDX-License-Identifier: GPL-2.0-or-later
/* One function for each kind of claim and of decision that `annotate --explain` reports. */
#include <stddef.h>

#define OPAQUE __attribute__((noipa))

struct point {
	long x, y, z;
};

struct link {
	struct link *next, *prev;
};

struct job {
	long id, priority;
	struct link queue;
	struct point *home, *away;
};

struct job current_job;

OPAQUE void *raw_memory(void)
{
	return NULL;
}

OPAQUE struct point *find_point(void)
{
	return NULL;
}

OPAQUE struct job *find_job(void)
{
	return NULL;
}

OPAQUE void take_point(struct point *point)
{
}

OPAQUE void take_link(struct link *link)
{
}

long loaded(struct job *job)
{
	return job->home->z;
}

long called(void)
{
	return find_point()->z;
}

long joined(struct job *job, long is_home)
{
	return (is_home ? job->home : find_point())->z;
}

void passed(void)
{
	void *memory = raw_memory();

	((long *)memory)[1] = 1;
	take_point(memory);
}

long global(void)
{
	return current_job.priority;
}

long untyped(void)
{
	return ((long *)raw_memory())[1];
}

long contained(struct link *link)
{
	return ((struct job *)((char *)link - offsetof(struct job, queue)))->priority;
}

struct link *outscored(struct job *job)
{
	struct link *link = &job->queue;

	take_link(link);
	return link->prev;
}

struct link *widened(void)
{
	struct link *link = &find_job()->queue;

	take_link(link);
	return link->prev;
}

void disputed(long is_point)
{
	void *memory = raw_memory();

	((long *)memory)[1] = 1;
	if (is_point)
		take_point(memory);
	else
		take_link(memory);
}

int main(void)
{
	return 0;
}
