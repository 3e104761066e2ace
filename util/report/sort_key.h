/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways to tell hits apart: what `report -s` names. */
#pragma once

#include "util/base/hash.h"
#include "util/session/session.h"

#define KEY_NO_NUMBER UINT64_MAX

/* Two values are the same if both fields are. */
struct key_value {
	const char *text; /* interned or static; NULL for a number */
	union {
		u64 number;	   /* or KEY_NO_NUMBER */
		struct type *type; /* of a KEY_TYPE, or NULL: two types may have one name */
		const void *data;  /* of a key that is its user's own */
	};
};

static inline u64 key_values_hash(const struct key_value *values, u32 count)
{
	u64 hash = 0;

	for (u32 i = 0; i < count; i++)
		hash = hash_mix(hash_mix(hash, (uintptr_t)values[i].text), values[i].number);
	return hash;
}

enum key_kind {
	KEY_TEXT,
	KEY_TYPE, /* text that starts with a type's name */
	KEY_NUMBER,
	KEY_ADDRESS,
};

struct sort_key {
	const char *name;
	enum key_kind kind;
	unsigned int fields; /* enum hit_field: what @value reads */
	/* NULL for a key whose values its user gives to histogram_row(). */
	struct key_value (*value)(struct session *session, const struct hit *hit);
};

#define SORT_MAX_KEYS 32

struct sort_keys {
	u32 count;
	const struct sort_key *at[SORT_MAX_KEYS];
};

/* Append the keys that @names lists between commas. With a constant list, @error may be NULL. */
bool sort_keys_parse(struct sort_keys *keys, const char *names, GError **error);
/* The place of the key with this name, or -1. */
int sort_keys_find(const struct sort_keys *keys, const char *name);
/* The enum hit_field that they need. */
unsigned int sort_keys_fields(const struct sort_keys *keys);

/* Every key's name, between spaces. The caller frees it. */
char *sort_key_names(void);

/* Text in byte order, numbers by size. */
int key_value_compare(const struct key_value *a, const struct key_value *b);
