// SPDX-License-Identifier: GPL-2.0-or-later
/* A fixed amount of work for the scheduler, TCP, files and page faults, and some in user space. */
#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define ROUNDS 3000
#define MAPPED_BYTES (16 << 12)

struct link {
	long padding[3];
	struct link *after;
};

static long check(long result)
{
	if (result < 0)
		err(1, "a system call failed");
	return result;
}

static void switch_tasks(void)
{
	int there[2], back[2];
	char byte = 0;

	check(pipe(there));
	check(pipe(back));
	if (!check(fork())) {
		close(there[1]);
		while (check(read(there[0], &byte, 1)))
			check(write(back[1], &byte, 1));
		_exit(0);
	}
	for (int i = 0; i < ROUNDS; i++) {
		check(write(there[1], &byte, 1));
		check(read(back[0], &byte, 1));
	}
	close(there[1]);
}

static void send_packets(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int listener = check(socket(AF_INET, SOCK_STREAM, 0));
	int client = check(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);
	char bytes[200] = { 0 };

	check(bind(listener, (struct sockaddr *)&address, size));
	check(listen(listener, 1));
	check(getsockname(listener, (struct sockaddr *)&address, &size));
	check(connect(client, (struct sockaddr *)&address, size));
	int server = check(accept(listener, NULL, NULL));

	for (int i = 0; i < ROUNDS; i++) {
		check(write(i % 2 ? client : server, bytes, sizeof(bytes)));
		check(read(i % 2 ? server : client, bytes, sizeof(bytes)));
	}
}

static void make_files(void)
{
	struct stat status;

	for (int i = 0; i < ROUNDS; i++) {
		close(check(open("/tmp/load", O_CREAT | O_RDWR, 0600)));
		check(stat("/tmp/load", &status));
		check(unlink("/tmp/load"));
	}
}

static void fault_pages(void)
{
	for (int i = 0; i < ROUNDS / 16; i++) {
		char *bytes = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (long at = 0; at < MAPPED_BYTES; at += 4096)
			bytes[at] = 1;
		check(munmap(bytes, MAPPED_BYTES));
	}
}

static __attribute__((noipa)) struct link *chase(struct link *link, long steps)
{
	while (steps--)
		link = link->after;
	return link;
}

int main(void)
{
	static struct link ring = { .after = &ring };

	switch_tasks();
	send_packets();
	make_files();
	fault_pages();
	return !chase(&ring, 3000L * ROUNDS);
}
