// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/advice.h"

#include <math.h>

#include "util/advise/advice_notes.h"
#include "util/advise/definition.h"
#include "util/advise/diagnosis.h"
#include "util/advise/reorder.h"
#include "util/session/watched.h"

/* From this share of a struct's samples on, fights between its objects are worth its padding. */
#define NEIGHBOUR_SHARE 0.1
/* From this share on, false sharing that no order ends decides the verdict. */
#define PAD_SHARE 0.05
#define MAX_USES 5

struct advisor {
	struct session *session;
	const struct sharing *sharing;
	GHashTable *usages;
	GPtrArray *sampled; /* the structs that samples are on */
	GHashTable *seen;   /* the same, as a set */
	struct symptoms *symptoms;
};

static void note_type(const struct hit *hit, void *context)
{
	struct advisor *advisor = context;
	struct type *type = hit->target->type;

	if (type && type->kind == TYPE_STRUCT && g_hash_table_add(advisor->seen, type))
		g_ptr_array_add(advisor->sampled, type);
}

struct advisor *advisor_create(const struct sharing *sharing, const struct meetings *meetings)
{
	struct advisor *advisor = g_new(struct advisor, 1);

	*advisor = (struct advisor){ sharing->session,
				     sharing,
				     usages_create(meetings),
				     g_ptr_array_new(),
				     g_hash_table_new(NULL, NULL),
				     symptoms_create(sharing, meetings) };
	session_visit(advisor->session, note_type, advisor);
	return advisor;
}

void advisor_destroy(struct advisor *advisor)
{
	if (!advisor)
		return;
	g_hash_table_unref(advisor->usages);
	g_ptr_array_unref(advisor->sampled);
	g_hash_table_unref(advisor->seen);
	symptoms_destroy(advisor->symptoms);
	g_free(advisor);
}

const struct sharing *advisor_sharing(const struct advisor *advisor)
{
	return advisor->sharing;
}

static bool members_match(const struct member *a, const struct member *b)
{
	return a->name && !g_strcmp0(a->name, b->name) && a->offset == b->offset &&
	       a->size == b->size && a->bit_size == b->bit_size &&
	       g_str_equal(type_name(a->type), type_name(b->type));
}

/* Structs that have such a buffer in common were more likely copied than derived. */
static bool is_long_array(const struct member *member)
{
	return type_strip(member->type)->kind == TYPE_ARRAY && member->size >= CACHE_LINE_SIZE;
}

/*
 * C's inheritance: code casts between structs that start alike. One scalar in common is chance,
 * but one struct is not. A hot struct in first place is taken for a header even without a twin.
 */
static void find_header(const struct advisor *advisor, struct advice_grounds *grounds)
{
	const struct layout_rules *rules = grounds->demand->rules;
	bool starts_with_record =
		rules->count && type_is_record(type_strip(rules->members[0].type));
	u32 longest = !starts_with_record;

	grounds->header_chunks = starts_with_record && grounds->demand->chunks[0].is_hot;
	for (guint i = 0; i < advisor->sampled->len && rules->type->language == LANGUAGE_C; i++) {
		struct type *other = advisor->sampled->pdata[i];
		size_t count;
		const struct member *members = type_members(other, &count);
		u32 common = 0, header = 0;

		/* One of the same name is another version of it. */
		if (g_str_equal(type_name(other), type_name(rules->type)))
			continue;
		while (common < MIN(count, rules->count) &&
		       members_match(&members[common], &rules->members[common]))
			common++;
		while (header < common && !is_long_array(&members[header]))
			header++;
		if (common > MAX(header, grounds->lookalike_members)) {
			grounds->lookalike = other;
			grounds->lookalike_members = common;
		}
		if (header > longest) {
			longest = header;
			grounds->twin = other;
			grounds->header_chunks = rules->slots[header - 1].chunk + 1;
		}
	}
}

static const char *find_abi(struct type *type, bool in_kernel)
{
	const char *file;
	int line;

	if (in_kernel && !g_strcmp0(type->name, "pt_regs"))
		return "the CPU and the entry code fix its layout";
	if (type_location(type, &file, &line) &&
	    (strstr(file, "/uapi/") || g_str_has_prefix(file, "/usr/include/")))
		return "a system header defines it, which makes its layout an ABI";
	return NULL;
}

/* The share of all weight in false sharing of @type, within its objects or between them. */
static double false_percent(const struct advisor *advisor, struct type *type,
			    enum sharing_scope scope)
{
	double percent = 0;

	for (guint i = 0; i < advisor->sharing->pairs->len; i++) {
		const struct sharing_pair *pair = advisor->sharing->pairs->pdata[i];

		bool is_within = pair->scope == SHARING_OBJECT && pair->sides[0].type == type &&
				 pair->sides[1].type == type;

		if (!pair->is_true && (scope == SHARING_OBJECT ? is_within : pair->element == type))
			percent += pair->cost;
	}
	return percent;
}

/* The hot chunks that @index is used with, or else those that it fights with. */
static char *list_company(const struct demand *demand, u32 index, bool wants_rivals)
{
	const struct layout_rules *rules = demand->rules;
	GString *names = g_string_new(NULL);

	for (u32 i = 0, count = 0; i < rules->chunk_count && count < 3; i++) {
		bool is_rival = demand->chunks[i].group != demand->chunks[index].group;

		if (i == index || !demand->chunks[i].is_hot || is_rival != wants_rivals ||
		    (!wants_rivals && demand_affinity(demand, index, i) < 0.5))
			continue;
		/* Members that the code only picks among may never be used with each other. */
		if (!wants_rivals && !demand->members[demand->chunks[index].busiest].is_sure &&
		    !demand->members[demand->chunks[i].busiest].is_sure)
			continue;
		g_autofree char *name = member_label(&rules->members[demand->chunks[i].busiest]);

		name_list_add(names, count++, name);
	}
	return g_string_free(names, !names->len);
}

static char *explain(const struct demand *demand, const struct arrangement *after, u32 index,
		     bool is_moved)
{
	const struct chunk_demand *wanted = &demand->chunks[index];
	const struct member_demand *busiest = &demand->members[wanted->busiest];
	bool starts_line = after->requested[index] >= demand->line_size;

	if (!is_moved && !starts_line)
		return after->requested[index]
			       ? g_strdup("aligned to stay clear of the base's padding")
			       : NULL;
	if (!wanted->is_hot)
		return g_strdup("moved: little or no use seen, so it fills a gap or makes way");
	g_autofree char *company = list_company(demand, index, starts_line);
	/* Without the compiler's suffix, such as .isra.0. */
	g_autofree char *function = g_strndup(busiest->function, strcspn(busiest->function, "."));

	if (starts_line)
		return g_strdup_printf("new line: %s in %s, away from %s",
				       wanted->group ? "written" : "used", function,
				       company ?: "other threads' writes");
	if (company)
		return g_strdup_printf("moved: used with %s in %s", company, function);
	return g_strdup_printf("moved: hot in %s", function);
}

static void member_clear(void *data)
{
	g_free(((struct advised_member *)data)->reason);
}

static void use_clear(void *data)
{
	g_free(((struct advised_use *)data)->members);
}

static enum member_class class_of(const struct member_demand *member)
{
	if (!member->is_hot)
		return CLASS_COLD;
	return member->is_written ? CLASS_HOT_WRITTEN : CLASS_READ_MOSTLY;
}

static enum member_basis basis_of(const struct advice *advice, const struct member *declared,
				  const struct member_demand *member)
{
	if (member->is_counted || (advice->session->gives & GIVES_EXACT_COUNTS))
		return BASIS_COUNTS;
	if (member->loads + member->stores > 0)
		return BASIS_SAMPLES;
	if (member->weight > 0)
		return BASIS_CODE;
	struct watched_bytes watched =
		watched_bytes(advice->session, advice->type, declared->offset, declared->size);

	/* It was watched, and never touched. */
	if (declared->size && watched.pieces && !watched.is_sampled && !watched.is_brief)
		return BASIS_COUNTS;
	return member->is_mentioned ? BASIS_BRANCH : BASIS_NONE;
}

static void add_members(struct advice *advice, const struct demand *demand,
			const struct arrangement *after)
{
	const struct layout_rules *rules = demand->rules;
	bool is_reordered = advice->verdict == VERDICT_REORDER;
	g_autofree bool *is_moved = is_reordered ? find_moves(demand, after) : NULL;
	g_autofree char **comments = g_new0(char *, rules->count);

	for (u32 i = 0; i < after->count; i++) {
		u32 index = after->order[i];
		const struct chunk *chunk = &rules->chunks[index];

		if (is_reordered)
			comments[demand->chunks[index].is_hot ? demand->chunks[index].busiest
							      : chunk->first] =
				explain(demand, after, index, is_moved[index]);
		for (u32 j = chunk->first; j < chunk->first + chunk->count; j++) {
			const struct member_demand *wanted = &demand->members[j];
			struct advised_member member = {
				.member = &rules->members[j],
				.offset = after->bits[j] / 8,
				.bit_offset = after->bits[j] % 8,
				.class = class_of(wanted),
				.basis = basis_of(advice, &rules->members[j], wanted),
				.loads = wanted->sure_loads,
				.stores = wanted->sure_stores,
				.is_contended = wanted->is_contended,
				.is_moved = is_reordered && is_moved[index],
				.function = wanted->function,
				.reason = comments[j],
			};

			g_array_append_val(advice->members, member);
		}
	}
	if (is_reordered)
		advice->code = definition_of(after, comments);
}

/*
 * List the hot members of @use in @names, and return the number of entries. Of those that the code
 * picks among, it may use only one, so they make one entry: "key, left|right".
 */
static u32 list_hot_members(GString *names, const struct demand *demand, const struct use *use)
{
	g_autofree bool *is_listed = g_new0(bool, demand->rules->count);
	g_autoptr(GString) alternatives = g_string_new(NULL);
	u32 count = 0;

	for (int is_sure = true; is_sure >= 0; is_sure--) {
		for (guint i = 0; i < use->shares->len; i++) {
			const struct share *share = &g_array_index(use->shares, struct share, i);
			const struct spot *spot =
				&g_array_index(demand->spots, struct spot, share->spot);

			if (share->is_sure != is_sure || !spot->is_hot || is_listed[spot->member])
				continue;
			g_autofree char *name = member_label(&demand->rules->members[spot->member]);

			is_listed[spot->member] = true;
			if (is_sure)
				name_list_add(names, count++, name);
			else
				g_string_append_printf(alternatives, "|%s", name);
		}
	}
	if (alternatives->len)
		name_list_add(names, count++, alternatives->str + 1);
	return count;
}

static void add_uses(struct advice *advice, const struct advice_grounds *grounds)
{
	const struct demand *demand = grounds->demand;

	for (guint i = 0; i < demand->uses->len && advice->uses->len < MAX_USES; i++) {
		const struct use *use = &g_array_index(demand->uses, struct use, i);
		g_autoptr(GString) names = g_string_new(NULL);

		if (list_hot_members(names, demand, use) < 2)
			continue;
		struct advised_use advised = { use->function, g_strdup(names->str),
					       demand_lines_of_use(demand, grounds->before, use),
					       demand_lines_of_use(demand, grounds->after, use) };

		g_array_append_val(advice->uses, advised);
	}
}

static struct layout_figures figures_of(const struct arrangement *arrangement,
					const struct measure *measure)
{
	return (struct layout_figures){
		.size = measure->size,
		.hole_bytes = arrangement_hole_bytes(arrangement),
		.alignment = arrangement->alignment,
		.hot_lines = measure->hot_lines,
		.false_pairs = measure->false_pairs,
	};
}

static void add_figures(const struct advisor *advisor, struct advice *advice,
			const struct advice_grounds *grounds, bool aligns_object)
{
	struct measure before = demand_measure(grounds->demand, grounds->before);
	struct measure after = demand_measure(grounds->demand, grounds->after);

	advice->before = figures_of(grounds->before, &before);
	advice->after = figures_of(grounds->after, &after);
	if (advice->verdict != VERDICT_REORDER) {
		advice->before.size = advice->after.size = advice->type->size;
		return;
	}
	advice->aligns_object = aligns_object;
	if (aligns_object) {
		advice->gain = false_percent(advisor, advice->type, SHARING_NEIGHBOURS);
		g_ptr_array_add(
			advice->notes,
			g_strdup(
				"objects that lie side by side fight over a line, so each gets lines of its own"));
	}
	if (before.fights > after.fights)
		advice->gain +=
			MAX(false_percent(advisor, advice->type, SHARING_OBJECT) *
				    (1 - after.fights / before.fights),
			    advice->percent * (before.fights - after.fights) / advice->weight);
	advice->gain = MIN(advice->gain, advice->percent);
	if (after.real_fetches < before.real_fetches)
		advice->line_gain = (advice->percent - advice->gain) *
				    (1 - after.real_fetches / before.real_fetches);
	advice->gain += advice->line_gain;
}

struct advice *advice_create(struct advisor *advisor, struct type *type)
{
	const struct usage *usage = g_hash_table_lookup(advisor->usages, type);
	const struct sharing *sharing = advisor->sharing;
	g_autoptr(usage_t) unused = usage ? NULL : usage_create(type);
	g_autoptr(layout_rules_t) rules = layout_rules_create(type);
	g_autoptr(demand_t) demand =
		demand_create(rules, usage ?: unused, sharing->options.line_size);
	g_autoptr(arrangement_t) before = arrangement_as_declared(rules), after = NULL;
	struct advice_grounds grounds = { demand, before, before, sharing };
	struct advice *advice = g_new(struct advice, 1);

	usage = demand->usage;
	*advice = (struct advice){
		.session = advisor->session,
		.type = type,
		.usage = unused ? NULL : usage,
		.line_size = demand->line_size,
		.obstacle = rules->obstacle ?: find_abi(type, usage->in_kernel),
		.samples = usage->samples_taken,
		.weight = usage->samples,
		.whole = metrics_weight_name(&advisor->session->metrics),
		.percent = usage->percent,
		.members = g_array_new(FALSE, FALSE, sizeof(struct advised_member)),
		.uses = g_array_new(FALSE, FALSE, sizeof(struct advised_use)),
		.findings = findings_create(),
		.warnings = g_ptr_array_new_with_free_func(g_free),
		.notes = g_ptr_array_new_with_free_func(g_free),
	};
	g_array_set_clear_func(advice->members, member_clear);
	g_array_set_clear_func(advice->uses, use_clear);
	find_header(advisor, &grounds);
	struct reorder_limits limits = {
		grounds.header_chunks,
		.aligns_object = rules->alignment < demand->line_size && rules->pack <= 1 &&
				 false_percent(advisor, type, SHARING_NEIGHBOURS) >
					 NEIGHBOUR_SHARE * usage->percent,
	};

	if (advice->obstacle)
		advice->verdict = VERDICT_FIXED;
	else if (advice->samples < ADVICE_MIN_SAMPLES)
		advice->verdict = VERDICT_TOO_FEW_SAMPLES;
	else if ((after = reorder(demand, &limits)))
		grounds.after = after;
	else if (symptoms_show_false_sharing(advisor->symptoms, type, PAD_SHARE * usage->percent))
		advice->verdict = VERDICT_PAD;
	else
		advice->verdict = VERDICT_ALREADY_GOOD;
	add_figures(advisor, advice, &grounds, limits.aligns_object);
	add_members(advice, demand, grounds.after);
	add_uses(advice, &grounds);
	diagnose(advisor->symptoms, advice, &grounds);
	advice_add_notes(advice, &grounds);
	return advice;
}

void advice_destroy(struct advice *advice)
{
	if (!advice)
		return;
	g_array_unref(advice->members);
	g_array_unref(advice->uses);
	g_ptr_array_unref(advice->findings);
	g_ptr_array_unref(advice->warnings);
	g_ptr_array_unref(advice->notes);
	g_free(advice->code);
	g_free(advice);
}

static double stake_of(const struct advice *advice)
{
	return advice->findings->len ? ((struct finding *)advice->findings->pdata[0])->stake : 0;
}

static int compare_advice(const void *left, const void *right)
{
	const struct advice *a = *(void *const *)left, *b = *(void *const *)right;
	int order = (stake_of(a) < stake_of(b)) - (stake_of(a) > stake_of(b));

	order = order ?: (a->gain < b->gain) - (a->gain > b->gain);
	order = order ?: (a->percent < b->percent) - (a->percent > b->percent);
	order = order ?: strcmp(type_name(a->type), type_name(b->type));
	return order
		       ?: (type_id(a->type) > type_id(b->type)) -
				  (type_id(a->type) < type_id(b->type));
}

GPtrArray *advisor_rank(struct advisor *advisor)
{
	GPtrArray *ranking = g_ptr_array_new_with_free_func((GDestroyNotify)advice_destroy);
	const struct usage *usage;
	GHashTableIter iterator;

	g_hash_table_iter_init(&iterator, advisor->usages);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&usage)) {
		struct type *type = usage->type;

		if (usage->samples > 0 && type_is_ranked(type))
			g_ptr_array_add(ranking, advice_create(advisor, type));
	}
	g_ptr_array_sort(ranking, compare_advice);
	return ranking;
}

GPtrArray *advisor_findings(const struct advisor *advisor, const GPtrArray *ranking)
{
	GPtrArray *list = g_ptr_array_new();

	for (guint i = 0; i < ranking->len; i++) {
		const struct advice *advice = ranking->pdata[i];

		for (guint j = 0; j < advice->findings->len; j++) {
			struct finding *finding = advice->findings->pdata[j];

			/* A fight between its elements is listed under their type. */
			if (finding->type == advice->type &&
			    !(advice->obstacle && finding->problem == PROBLEM_NONE))
				g_ptr_array_add(list, finding);
		}
	}
	symptoms_list_strays(advisor->symptoms, list);
	findings_sort(list);
	return list;
}
