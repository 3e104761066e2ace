// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/preload/events.h"

#include "util/preload/unwind.h"

#define MAX_SIZE (UINT64_MAX / RING_STACKS)

struct writer {
	struct shared_ring *ring; /* NULL if none was to be had */
	struct ring_storage *storage;
	uint64_t serial, space;
	uint64_t head, limit; /* it may write up to @limit without looking at the tail again */
};

static THREAD_LOCAL struct writer writer;

void events_begin_thread(void)
{
	if (!channel_is_followed() || writer.space == channel.process->space)
		return;
	writer = (struct writer){};
	writer.serial = ++channel.shared->serial;
	writer.space = channel.process->space;
	writer.ring = channel_claim_ring(writer.serial, &writer.storage);
}

/* Whether this thread has a ring, and somebody reads it. */
static bool is_recording(void)
{
	if (atomic_load_explicit(&channel.shared->is_closed, memory_order_relaxed))
		channel.is_open = false;
	if (!writer.space || writer.space != channel.process->space)
		events_begin_thread();
	if (!channel_is_open())
		return false;
	if (!writer.ring)
		channel.shared->lost++;
	return writer.ring;
}

/* A full ring makes the thread wait, since a lost free would look like a leak. */
static bool reserve(size_t words)
{
	for (uint64_t waited = 0; writer.head + words > writer.limit;) {
		writer.limit = writer.ring->tail + RING_WORDS;
		if (writer.head + words > writer.limit && !channel_wait(writer.ring, &waited))
			return false;
	}
	return true;
}

static void put(uint64_t word)
{
	writer.storage->words[writer.head++ % RING_WORDS] = word;
}

static void put_entry(enum ring_entry kind, uint64_t value)
{
	put((uint64_t)kind << RING_ENTRY_SHIFT | value);
}

static void commit(void)
{
	atomic_store_explicit(&writer.ring->head, writer.head, memory_order_release);
}

/* The salt keeps what was hashed for the ring's last owner, or for unloaded code, from matching. */
static uint64_t hash_stack(const uint64_t *frames, size_t depth)
{
	uint64_t hash = mix_bits(writer.serial << 32 ^ unwind_generation());

	for (size_t i = 0; i < depth; i++)
		hash = mix_bits(hash ^ frames[i]);
	return hash;
}

static void send_alloc(const void *address, size_t size)
{
	uint64_t frames[RING_MAX_FRAMES];
	size_t depth = unwind(frames, RING_MAX_FRAMES);
	uint64_t hash = hash_stack(frames, depth), slot = hash % RING_STACKS;

	if (!reserve(1 + depth + 3))
		return;
	if (writer.storage->stack_hashes[slot] != hash) {
		writer.storage->stack_hashes[slot] = hash;
		put_entry(RING_STACK, depth * RING_STACKS + slot);
		for (size_t i = 0; i < depth; i++)
			put(frames[i]);
	}
	put_entry(RING_ALLOC, channel_time());
	put((uintptr_t)address);
	put((size < MAX_SIZE ? size : MAX_SIZE) * RING_STACKS + slot);
	commit();
}

void events_alloc(const void *address, size_t size)
{
	if (is_recording())
		send_alloc(address, size);
}

void events_free_at(const void *address, uint64_t time)
{
	if (address && is_recording() && reserve(2)) {
		put_entry(RING_FREE, time ?: channel_time());
		put((uintptr_t)address);
		commit();
	}
}

void events_free(const void *address)
{
	events_free_at(address, 0);
}
