// SPDX-License-Identifier: GPL-2.0-or-later
#include "arch/arm64/spe.h"

#define ADDRESS_MASK (BIT(56) - 1)

enum packet_kind {
	PACKET_INVALID,
	PACKET_PADDING,
	PACKET_END,
	PACKET_TIMESTAMP,
	PACKET_EVENTS,
	PACKET_SOURCE,
	PACKET_CONTEXT,
	PACKET_OPERATION,
	PACKET_ADDRESS,
	PACKET_COUNTER,
};

enum {
	ADDRESS_PC = 0,
	ADDRESS_DATA = 2,
	COUNTER_TOTAL_LATENCY = 0,
	OPERATION_MEMORY = 1,
};

struct packet {
	enum packet_kind kind;
	u8 index;
	u64 payload;
};

static enum packet_kind kind_of(u8 header)
{
	if (header <= 1)
		return header ? PACKET_END : PACKET_PADDING;
	if (header == 0x71)
		return PACKET_TIMESTAMP;
	if ((header & 0xce) == 0x42)
		return header & 1 ? PACKET_SOURCE : PACKET_EVENTS;
	if ((header & 0xfc) == 0x64)
		return PACKET_CONTEXT;
	if ((header & 0xfc) == 0x48)
		return PACKET_OPERATION;
	if ((header & 0xf8) == 0xb0)
		return PACKET_ADDRESS;
	return (header & 0xf8) == 0x98 ? PACKET_COUNTER : PACKET_INVALID;
}

/* After a prefix come a zero, for alignment, or a header whose index the prefix extends. */
static struct packet take_prefixed(struct cursor *bytes, u8 prefix, u64 position)
{
	struct cursor ahead = *bytes;
	u8 header = cursor_u8(&ahead);
	struct packet packet = { kind_of(header), (prefix & 3) << 3 | (header & 7) };

	if (packet.kind == PACKET_PADDING) {
		u64 alignment = 2 << (prefix & 3);

		cursor_take(&ahead, -(position + 2) & (alignment - 1));
	} else if (packet.kind == PACKET_ADDRESS || packet.kind == PACKET_COUNTER) {
		packet.payload = cursor_uint(&ahead, 1 << (header >> 4 & 3));
	} else {
		return (struct packet){ PACKET_INVALID };
	}
	*bytes = ahead;
	return packet;
}

static struct packet take_packet(struct cursor *bytes, u64 position)
{
	u8 header = cursor_u8(bytes);
	struct packet packet = { kind_of(header), header & 7 };

	if ((header & 0xfc) == 0x20)
		return take_prefixed(bytes, header, position);
	if (packet.kind > PACKET_END)
		packet.payload = cursor_uint(bytes, 1 << (header >> 4 & 3));
	return packet;
}

/* The top byte of an address holds other things. Bit 55 tells the kernel's half from the user's. */
static u64 virtual_address(u64 payload)
{
	return payload & BIT(55) ? payload | ~ADDRESS_MASK : payload & ADDRESS_MASK;
}

static void apply(struct spe_record *record, const struct packet *packet)
{
	switch (packet->kind) {
	case PACKET_TIMESTAMP:
		record->timestamp = packet->payload;
		break;
	case PACKET_EVENTS:
		record->events = packet->payload;
		break;
	case PACKET_SOURCE:
		record->source = packet->payload;
		record->has_source = true;
		break;
	case PACKET_CONTEXT:
		record->context = packet->payload;
		record->has_context = true;
		break;
	case PACKET_OPERATION:
		record->is_memory = packet->index == OPERATION_MEMORY;
		record->operation = packet->payload;
		break;
	case PACKET_ADDRESS:
		if (packet->index == ADDRESS_PC) {
			record->pc = virtual_address(packet->payload);
			record->exception_level = packet->payload >> 61 & 3;
		} else if (packet->index == ADDRESS_DATA) {
			record->data_address = virtual_address(packet->payload);
		}
		break;
	case PACKET_COUNTER:
		if (packet->index == COUNTER_TOTAL_LATENCY)
			record->total_latency = packet->payload;
		break;
	default:
		break;
	}
}

static void start_record(struct spe_decoder *decoder)
{
	decoder->record = (struct spe_record){};
	decoder->has_pc = false;
}

enum spe_result spe_decode(struct spe_decoder *decoder, struct cursor *bytes,
			   struct spe_record *record)
{
	for (;;) {
		struct cursor ahead = *bytes;
		struct packet packet = take_packet(&ahead, decoder->position);
		bool is_pc = packet.kind == PACKET_ADDRESS && packet.index == ADDRESS_PC;
		bool is_last = packet.kind == PACKET_END || packet.kind == PACKET_TIMESTAMP;

		if (ahead.overrun)
			return SPE_NEEDS_MORE;
		/* The record before was torn. This packet is taken by the next call. */
		if (is_pc && decoder->has_pc) {
			start_record(decoder);
			return SPE_DAMAGED;
		}
		decoder->position += ahead.at - bytes->at;
		*bytes = ahead;
		apply(&decoder->record, &packet);
		if (is_pc) {
			decoder->has_pc = true;
			decoder->is_lost = false;
		} else if (is_last && decoder->has_pc) {
			*record = decoder->record;
			start_record(decoder);
			return SPE_RECORD;
		} else if (is_last || packet.kind == PACKET_INVALID) {
			start_record(decoder);
			if (!decoder->is_lost) {
				decoder->is_lost = true;
				return SPE_DAMAGED;
			}
		}
	}
}
