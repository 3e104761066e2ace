// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A server's table of sessions, swept for idle ones. The sweep reads four small members, but they
 * were added over the years wherever they seemed to belong, and so each session costs it four
 * cache lines where one would do.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define SESSIONS (1 << 18)
#define SWEEPS 20
#define IDLE_SECONDS 300

struct address {
	unsigned char ip[16];
	unsigned short port;
};

struct session {
	struct session *next;
	bool is_open;
	long id;
	char user[64];
	long last_active;
	struct address peer;
	char agent[64];
	unsigned int idle_sweeps;
	char token[60];
	long bytes_queued;
};

/* Each step waits for the one before, as it does in a list that has grown over time. */
__attribute__((noinline)) static long sweep(struct session *session, long now)
{
	long queued = 0;

	for (; session; session = session->next) {
		if (now - session->last_active > IDLE_SECONDS)
			session->idle_sweeps++;
		else
			queued += session->bytes_queued;
	}
	return queued;
}

/* Link the sessions in an order that has nothing to do with their addresses. */
static struct session *open_sessions(struct session *sessions)
{
	struct session *first = NULL;
	unsigned int slot = 0;

	for (long id = 0; id < SESSIONS; id++) {
		slot = (slot * 1664525 + 1013904223) % SESSIONS;
		sessions[slot] = (struct session){
			.next = first,
			.is_open = true,
			.id = id,
			.last_active = id * 7 % (2L * IDLE_SECONDS),
			.bytes_queued = id % 1500,
		};
		first = &sessions[slot];
	}
	return first;
}

int main(void)
{
	struct session *sessions = aligned_alloc(64, SESSIONS * sizeof(*sessions));
	long queued = 0;

	if (!sessions) {
		perror("demo");
		return 1;
	}
	struct session *first = open_sessions(sessions);

	for (long i = 0; i < SWEEPS; i++)
		queued += sweep(first, 2L * IDLE_SECONDS + i);
	printf("%d sweeps of %d sessions found %ld bytes queued\n", SWEEPS, SESSIONS, queued);
	free(sessions);
	return 0;
}
