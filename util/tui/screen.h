/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A screen is a view's table in a list, and what Enter does there. The browser stacks them. */
#pragma once

#include "util/advise/advice.h"
#include "util/base/error.h"
#include "util/calls/call_graph.h"
#include "util/tui/list.h"
#include "util/view/analyses.h"
#include "util/view/views.h"

/* What all screens share. */
struct browser {
	struct session *session;
	const struct metric *metric;
	struct summary *summary;
	struct analyses *analyses; /* see browser_analyses(); NULL if it is live */
	char *notice;		   /* shown above every screen; or NULL */
	const char *live_state;	   /* such as "paused"; NULL for a recording */
	GPtrArray *named_types;	   /* those to step through; NULL for all, hottest first */
	bool hides_cold;	   /* members and instructions without samples */
	int map_size;		   /* enum map_size */
	GHashTable *listings;	   /* by function: see browser_listing() */
	guint read_messages;	   /* how many of log_history() the user has had on the screen */

	guint warm_sites; /* see warm_up.h */

	GPtrArray *ranking; /* from the advisor, or NULL until it is needed */
	struct histogram *owner_uses;
};

/* The caller has set the session, the metric, the analyses and the named types. */
void browser_init(struct browser *browser);
void browser_deinit(struct browser *browser);
/* With their sharing and their advisor, which are worked out on first use. */
const struct analyses *browser_analyses(struct browser *browser);
/* It is made once, and lasts as long as the browser. */
struct listing *browser_listing(struct browser *browser, const struct function *function);

enum map_size {
	MAP_SMALL,
	MAP_LARGE,
	MAP_HIDDEN,
	MAP_SIZE_COUNT,
};

struct screen;

/* A screen about @type, or about its member with the path @member if that is not NULL. */
typedef struct screen *type_screen_create(struct browser *browser, struct type *type,
					  const char *member);

/* All but @build may be NULL. */
struct screen_ops {
	const char *hints;     /* the keys that matter most here */
	bool keeps_order;      /* its rows mean nothing in another */
	bool ignores_settings; /* the metric, and whether cold rows are hidden */
	bool is_overview;      /* of everything, whichever screen it was opened from */
	/* Make the table: at first, and after the metric or the like has changed. */
	struct table *(*build)(struct screen *screen, GError **error);
	/* The row to open on, in place of the hottest. */
	const struct row *(*first_row)(struct screen *screen);
	/* The screen that Enter leads to. NULL without an error: it did something else. */
	struct screen *(*enter)(struct screen *screen, const struct row *row, GError **error);
	/* The screen of what lies behind the member in @row. */
	struct screen *(*behind)(struct screen *screen, const struct row *row, GError **error);
	/* The struct or union that @row is about, or NULL; and the member's path, to be freed. */
	struct type *(*subject)(struct screen *screen, const struct row *row, char **member);
	/* The name of the function that @row is about. */
	const char *(*function)(struct screen *screen, const struct row *row);
	/* The name of the owner that @row is about, or NULL. */
	const char *(*owner)(struct screen *screen, const struct row *row);
	/*
	 * Have the next build show the next match for @text (as list_search() counts them), if the
	 * table leaves it out. True if the screen is now stale.
	 */
	bool (*uncover)(struct screen *screen, const char *text, int step);
	/* What takes its place for < (@step -1) and >, if that is not the same for another type. */
	struct screen *(*step)(struct screen *screen, int step, GError **error);
	/* Draw between the head and the list, in at most @room lines. Returns how many it took. */
	int (*draw_panel)(struct screen *screen, struct terminal *terminal, int y, int room);
	/* Who makes up @row, as view_users() wants it, or NULL. Sets *@made if it is to be freed.
	 */
	struct histogram *(*users)(struct screen *screen, const struct row *row,
				   struct histogram **made);
	/* Free what was made from the samples, which have changed; the next build makes it anew. */
	void (*forget)(struct screen *screen);
	/* Free the rest. */
	void (*deinit)(struct screen *screen);
};

/* Each kind of screen has this as its first member. */
struct screen {
	const struct screen_ops *ops;
	struct browser *browser;
	char *title;
	struct list list;
	struct type *type;	    /* that it is about, or NULL */
	type_screen_create *create; /* if set, makes the same screen for another type */
	bool is_stale;
	u32 opening_key; /* what was pressed on the screen below, or 0 */
};

/* @size zeroed bytes that start with a screen. Nothing is built until screen_refresh(). */
void *screen_create(size_t size, const struct screen_ops *ops, struct browser *browser,
		    const char *title);
void screen_destroy(struct screen *screen);
DEFINE_AUTOPTR(screen)

void screen_add_to_title(struct screen *screen, const char *subject);
/* Make it one of the screens that @create makes for each type. With @type NULL, it is about all. */
void screen_set_type(struct screen *screen, struct type *type, type_screen_create *create);

/* Build the table if it is stale. */
bool screen_refresh(struct screen *screen, GError **error);

/* Make it stale if it shows samples. The items of its rows may then be gone. */
void screen_forget(struct screen *screen);
/* For outline.identify, where the items are struct histogram_row. */
const void *identify_by_keys(const struct row *row);

/* The struct or union that @target is in, or NULL; and its member's path, to be freed. */
struct type *target_subject(struct session *session, struct target *target, char **member);

/* With no keys in @options, types that unfold into their members. */
struct screen *report_screen_create(struct browser *browser, const struct report_options *options,
				    const struct histogram_order *order);
/* Of @options, only whether it shows samples is read. */
struct screen *owners_screen_create(struct browser *browser, const struct report_options *options,
				    const struct histogram_order *order);
type_screen_create layout_screen_create;
/* With @type NULL, these are about all types. */
type_screen_create allocs_screen_create, sharing_screen_create, advice_screen_create;
/* With @type NULL, @member is the name of a function. */
type_screen_create callers_screen_create;
typedef struct screen *owner_screen_maker(struct browser *browser, const char *owner);
owner_screen_maker owner_screen_named, callers_screen_of_owner, sharing_screen_of_owner;
/* What the users op of @parent, which must outlive it, gives for @row. */
struct screen *users_screen_create(struct screen *parent, const struct row *row, const char *title);
/* The code of the site's function, at the site. */
struct screen *code_screen_at(struct browser *browser, struct site *site, GError **error);
/* @image may be NULL. */
struct screen *code_screen_at_address(struct browser *browser, struct image *image, u64 address,
				      GError **error);
/* The code of one of several functions, which < and > step through. */
struct screen *code_screen_among(struct browser *browser, GPtrArray *functions, guint index);
struct screen *help_screen_create(struct browser *browser);
struct screen *messages_screen_create(struct browser *browser);
/* All the text of the row under the cursor and of the head, with nothing shortened. */
struct screen *details_screen_create(const struct screen *about);
