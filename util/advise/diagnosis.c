// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/advise/diagnosis.h"

#include "util/advise/definition.h"
#include "util/advise/fights.h"
#include "util/advise/traversals.h"

/* So many lines fit a first-level cache. */
#define CACHED_LINES 512
/* With this many samples for each object seen, few others can have been missed. */
#define SAMPLES_PER_OBJECT 4
#define MIN_SAVING 0.1
/* Between malloc's classes, a smaller step than this is no cliff. */
#define MIN_CLASS_SAVING 0.2

struct symptoms {
	struct session *session;
	GPtrArray *fights; /* struct finding */
	GHashTable *walks;
	GPtrArray *chains; /* the findings on walks over no struct */
};

/* One type on the table. Each cure can only win what those before it leave. */
struct patient {
	struct advice *advice;
	const struct demand *demand;
	const struct traversals *traversals;
	double left; /* from 1 down to 0 */
};

static char *describe_reach(const struct traversal *walk)
{
	if (!walk->scatter)
		return g_strdup(
			"no addresses show how far it ranges, and so whether it misses the cache");
	return g_strdup_printf("%u sampled addresses fell on %u different lines",
			       walk->scatter->samples, walk->scatter->distinct);
}

static struct finding finding_of_chain(struct session *session, const struct traversals *walks,
				       enum traversal_kind kind)
{
	const struct traversal *walk = &walks->by_kind[kind];
	const struct type_span *via = walk->via;
	g_autofree char *member = via ? span_member_name(via) : NULL;
	g_autofree char *pointer = member && *member
					   ? member_display_name(via->type, "", member, "")
					   : g_strdup("pointers");
	g_autofree char *reach = describe_reach(walk);
	const char *function = session_symbol(session, walk->site);
	struct finding finding = { PROBLEM_CHAIN, walks->type, .subject = g_strdup(walks->subject),
				   .stake = walk->percent };

	if (kind == TRAVERSAL_HOP) {
		finding.evidence = g_strdup_printf(
			"%s must load %s from one object before it can fetch the other; %s",
			function, pointer, reach);
		finding.cure = g_strdup_printf(
			"no order ends the wait: embed what %s points to, or keep a copy of its hot part beside the pointer",
			pointer);
		return finding;
	}
	finding.evidence =
		g_strdup_printf("%s follows %s, so each load waits for the one before; %s",
				function, pointer, reach);
	finding.cure = g_strdup(
		"no order ends the wait: change the container for one with fewer hops, such as an array, an open hash table or a B-tree, or allocate the nodes in the order of the walk");
	return finding;
}

static bool is_worth_a_word(const struct traversal *walk)
{
	return walk->samples >= ADVICE_MIN_SAMPLES && walk->percent >= FINDING_MIN_STAKE;
}

/* These get no advice of their own: see advisor_rank(). */
static bool is_stray(const struct type *type)
{
	return !type || !type_is_ranked(type);
}

static int compare_subjects(const void *left, const void *right)
{
	const struct finding *a = *(void *const *)left, *b = *(void *const *)right;

	return strcmp(a->subject, b->subject);
}

struct symptoms *symptoms_create(const struct sharing *sharing, const struct meetings *meetings)
{
	struct symptoms *symptoms = g_new(struct symptoms, 1);
	const struct traversals *walks;
	GHashTableIter iterator;

	*symptoms = (struct symptoms){ sharing->session, findings_of_fights(sharing),
				       traversals_create(meetings), findings_create() };
	g_hash_table_iter_init(&iterator, symptoms->walks);
	while (g_hash_table_iter_next(&iterator, NULL, (void **)&walks)) {
		for (int kind = TRAVERSAL_LINKS; is_stray(walks->type) && kind <= TRAVERSAL_HOP;
		     kind++) {
			if (is_worth_a_word(&walks->by_kind[kind]))
				findings_add(symptoms->chains,
					     finding_of_chain(sharing->session, walks, kind));
		}
	}
	g_ptr_array_sort(symptoms->chains, compare_subjects);
	return symptoms;
}

void symptoms_destroy(struct symptoms *symptoms)
{
	g_ptr_array_unref(symptoms->fights);
	g_hash_table_unref(symptoms->walks);
	g_ptr_array_unref(symptoms->chains);
	g_free(symptoms);
}

void symptoms_list_strays(const struct symptoms *symptoms, GPtrArray *list)
{
	for (guint i = 0; i < symptoms->fights->len; i++) {
		struct finding *finding = symptoms->fights->pdata[i];

		if (is_stray(finding->type) && finding->stake >= FINDING_MIN_STAKE)
			g_ptr_array_add(list, finding);
	}
	g_ptr_array_extend(list, symptoms->chains, NULL, NULL);
}

static bool bears_on(const struct finding *finding, const struct type *type)
{
	return finding->type == type || finding->holder == type;
}

bool symptoms_show_false_sharing(const struct symptoms *symptoms, struct type *type, double percent)
{
	for (guint i = 0; i < symptoms->fights->len; i++) {
		const struct finding *finding = symptoms->fights->pdata[i];

		if (bears_on(finding, type) && finding->problem != PROBLEM_TRUE_SHARING &&
		    finding->stake > 0 && finding->stake >= percent)
			return true;
	}
	return false;
}

static void add_finding(struct patient *patient, struct finding finding)
{
	GPtrArray *findings = patient->advice->findings;

	finding.type = finding.type ?: patient->advice->type;
	finding.percent = patient->advice->percent;
	findings_add(findings, finding);
	if (finding.stake < FINDING_MIN_STAKE && finding.problem != PROBLEM_NONE)
		g_ptr_array_set_size(findings, (int)findings->len - 1);
}

static void add_fights(struct patient *patient, const GPtrArray *fights)
{
	const struct advice *advice = patient->advice;

	for (guint i = 0; i < fights->len; i++) {
		struct finding finding = *(struct finding *)fights->pdata[i];

		if (!bears_on(&finding, advice->type))
			continue;
		finding.subject = NULL;
		finding.evidence = g_strdup(finding.evidence);
		finding.cure = g_strdup(finding.cure);
		finding.is_cured_by_order = finding.type == advice->type &&
					    finding.problem != PROBLEM_TRUE_SHARING &&
					    advice->gain > advice->line_gain;
		patient->left -= MIN(patient->left, finding.stake / advice->percent);
		add_finding(patient, finding);
	}
}

/* The number of objects, if so few that their hot lines stay in the cache; else 0. */
static u32 count_cached_objects(const struct patient *patient)
{
	const struct usage *usage = patient->demand->usage;
	const struct sampled_event *lead = patient->advice->session->metrics.lead;
	u64 objects = g_hash_table_size(usage->objects), samples = 0;

	for (int i = 0; i < MAX_PHASES; i++)
		samples += usage->phases[i];
	/* Programs run between the kernel's visits; and a latency is proof of a miss. */
	if (usage->in_kernel || !lead || lead->unit == WEIGHT_LATENCY ||
	    objects * SAMPLES_PER_OBJECT > samples || samples * 2 < usage->samples_taken)
		return 0;
	return objects * patient->advice->before.hot_lines <= CACHED_LINES ? objects : 0;
}

static char *cure_of_spread(const struct advice *advice)
{
	g_autoptr(GString) hot = g_string_new(NULL), cold = g_string_new(NULL);

	for (guint i = 0, hot_count = 0, cold_count = 0; i < advice->members->len; i++) {
		const struct advised_member *member =
			&g_array_index(advice->members, struct advised_member, i);
		g_autofree char *name = member_label(member->member);

		if (member->is_moved && member->class != CLASS_COLD)
			name_list_add(hot, hot_count++, name);
		else if (member->is_moved)
			name_list_add(cold, cold_count++, name);
	}
	if (!hot->len)
		return g_strdup_printf("move %s out from among the hot members", cold->str);
	if (!cold->len)
		return g_strdup_printf("move %s beside the other hot members", hot->str);
	return g_strdup_printf("move %s beside the other hot members, and %s out from among them",
			       hot->str, cold->str);
}

static void add_spread(struct patient *patient)
{
	const struct advice *advice = patient->advice;
	const struct advised_use *use = (const struct advised_use *)advice->uses->data;
	struct finding finding = { PROBLEM_SPREAD, .is_cured_by_order = true };

	if (advice->line_gain <= 0 || count_cached_objects(patient))
		return;
	if (advice->uses->len && use->lines_after < use->lines_before)
		finding.evidence =
			g_strdup_printf("%s uses %s, on %u lines where %u would do", use->function,
					use->members, use->lines_before, use->lines_after);
	else if (advice->after.hot_lines < advice->before.hot_lines)
		finding.evidence =
			g_strdup_printf("its hot members are on %u lines where %u would do",
					advice->before.hot_lines, advice->after.hot_lines);
	else
		finding.evidence =
			g_strdup("members that are used together are on different lines");
	finding.cure = cure_of_spread(advice);
	finding.stake = MIN(advice->line_gain, patient->left * advice->percent);
	patient->left -= finding.stake / advice->percent;
	add_finding(patient, finding);
}

static void add_chains(struct patient *patient)
{
	for (int kind = TRAVERSAL_LINKS; kind <= TRAVERSAL_HOP; kind++) {
		if (!is_worth_a_word(&patient->traversals->by_kind[kind]))
			continue;
		struct finding finding =
			finding_of_chain(patient->advice->session, patient->traversals, kind);

		finding.stake *= patient->left;
		add_finding(patient, finding);
	}
}

/* The bytes of the members that @function is known to use. Their names are added to @names. */
static u64 bytes_used_by(const struct demand *demand, const char *function, GString *names)
{
	g_autofree bool *is_used = g_new0(bool, demand->rules->count);
	u64 bytes = 0;

	for (guint i = 0; i < demand->usage->touches->len; i++) {
		const struct touch *touch = &g_array_index(demand->usage->touches, struct touch, i);

		if (touch->member < demand->rules->count && touch->function == function)
			is_used[touch->member] |= touch->samples + touch->implied > 0;
	}
	for (u32 i = 0, count = 0; i < demand->rules->count; i++) {
		g_autofree char *name = member_label(&demand->rules->members[i]);

		/* What else is hot may be used by a function that the loop calls. */
		if (!is_used[i] && !demand->members[i].is_hot)
			continue;
		bytes += demand->rules->members[i].size;
		name_list_add(names, count++, name);
	}
	return bytes;
}

static bool add_scan(struct patient *patient)
{
	const struct traversal *walk = &patient->traversals->by_kind[TRAVERSAL_ARRAY];
	const struct advice *advice = patient->advice;

	if (!is_worth_a_word(walk))
		return false;
	const char *function = session_symbol(advice->session, walk->site);
	g_autoptr(GString) names = g_string_new(NULL);
	g_autofree char *reach = describe_reach(walk);
	u64 used = bytes_used_by(patient->demand, function, names);
	u64 fetched = MIN(advice->after.size, (u64)advice->after.hot_lines * advice->line_size);
	/* One hot part would put what is written beside what other threads read. */
	bool must_part = patient->demand->apart->len || patient->demand->group_count > 1;

	if (!used || used * 2 > fetched || advice->obstacle)
		return false;
	add_finding(
		patient,
		(struct finding){
			PROBLEM_SCAN,
			.stake = walk->percent * patient->left *
				 (1 - (double)used / (double)fetched),
			.evidence = g_strdup_printf(
				"%s goes through an array of them, and %" PRIu64
				" of each one's %" PRIu64 " bytes are seen in use (%s); %s",
				function, used, advice->before.size, names->str, reach),
			.cure = g_strdup_printf(
				must_part
					? "use columns: keep each of %s in an array of its own"
					: "split hot from cold: keep %s in an array apart from the rest, or each in a column of its own",
				names->str) });
	return true;
}

/* Its size without holes. Where the source asks for room, that is not waste. */
static u64 packed_size(const struct demand *demand)
{
	const struct layout_rules *rules = demand->rules;
	u64 size = 0;

	for (u32 i = 0; i < rules->count; i++) {
		if (rules->slots[i].requested)
			return rules->type->size;
	}
	for (u32 i = 0; i < rules->chunk_count; i++)
		size += rules->chunks[i].size;
	return rules->fixed_count ? rules->type->size : round_up_to(size, rules->alignment);
}

/*
 * Whether the objects lie as an allocator with size classes would put them. Those of an array, or
 * of a slab cache of their own, are as far apart as they are long.
 */
static bool seem_allocated(const struct traversal *walk, u64 size, bool in_kernel)
{
	u64 class = allocated_size(size, in_kernel);

	return walk->scatter && walk->scatter->pitch % size &&
	       walk->scatter->pitch % MIN(class & -class, in_kernel ? CACHE_LINE_SIZE : 16) == 0;
}

static void add_size(struct patient *patient)
{
	const struct advice *advice = patient->advice;
	const struct traversal *walk = &patient->traversals->by_kind[TRAVERSAL_ARRAY];
	bool in_kernel = patient->demand->usage->in_kernel;
	u64 size = advice->after.size, packed = packed_size(patient->demand), fitting = size;

	for (int kind = 0; kind < TRAVERSAL_KIND_COUNT; kind++) {
		if (patient->traversals->by_kind[kind].percent > walk->percent)
			walk = &patient->traversals->by_kind[kind];
	}
	/* A chain's time is all at stake in its own finding. */
	if (advice->obstacle || patient->demand->rules->has_tail || !size || !walk->scatter ||
	    !is_worth_a_word(walk) || walk <= &patient->traversals->by_kind[TRAVERSAL_HOP])
		return;
	bool is_allocated = walk != &patient->traversals->by_kind[TRAVERSAL_ARRAY] &&
			    seem_allocated(walk, size, in_kernel);
	const char *allocator = in_kernel ? "kmalloc" : "glibc's malloc";
	u64 taken = is_allocated ? allocated_size(size, in_kernel) : size;
	double saving = 1 - (double)(is_allocated ? allocated_size(packed, in_kernel) : packed) /
				    (double)taken;
	g_autofree char *reach = describe_reach(walk);
	struct finding finding = { PROBLEM_SIZE };

	while (is_allocated && fitting && allocated_size(fitting, in_kernel) == taken)
		fitting--;
	if (saving >= MIN_SAVING) {
		finding.evidence = g_strdup_printf("%" PRIu64 " of its %" PRIu64
						   " bytes are holes that an order can close; %s",
						   size - packed, size, reach);
		finding.cure = g_strdup_printf(
			"declare the members by falling alignment, which makes it %" PRIu64
			" bytes",
			packed);
	} else {
		saving = 1 - (double)allocated_size(fitting, in_kernel) / (double)taken;
		if (!is_allocated || saving < MIN_CLASS_SAVING ||
		    size - fitting > MAX(sizeof(u64), size / 8))
			return;
		finding.evidence = g_strdup_printf(
			"at %" PRIu64
			" bytes it is just past a size class of %s, which takes %" PRIu64
			" for each in place of %" PRIu64 "; %s",
			size, allocator, taken, allocated_size(fitting, in_kernel), reach);
		finding.cure = g_strdup_printf("trim it to %" PRIu64
					       " bytes, or allocate it from a %s of its own",
					       fitting, in_kernel ? "slab cache" : "pool");
	}
	finding.stake = walk->percent * patient->left * saving;
	add_finding(patient, finding);
}

static char *explain_health(const struct patient *patient)
{
	const struct advice *advice = patient->advice;
	u32 objects = count_cached_objects(patient), lines = advice->before.hot_lines;

	if (advice->obstacle)
		return g_strdup(advice->obstacle);
	if (objects)
		return g_strdup_printf("only %u object%s seen, which should stay in the cache",
				       objects, objects == 1 ? " was" : "s were");
	if (advice->verdict != VERDICT_ALREADY_GOOD)
		return g_strdup_printf("less than %d%% is at stake", FINDING_MIN_STAKE);
	if (patient->demand->apart->len)
		return g_strdup(
			"no order saves a line and keeps its atomic or padded members apart");
	return lines == 1 ? g_strdup("its hot members are on one line")
			  : g_strdup_printf("no order saves one of its %u hot lines", lines);
}

void diagnose(const struct symptoms *symptoms, struct advice *advice,
	      const struct advice_grounds *grounds)
{
	static const struct traversals none;
	const struct traversals *walks =
		g_hash_table_lookup(symptoms->walks, advice->type) ?: &none;
	struct patient patient = { advice, grounds->demand, walks, 1 };

	if (advice->samples < ADVICE_MIN_SAMPLES || advice->percent <= 0)
		return;
	add_fights(&patient, symptoms->fights);
	add_spread(&patient);
	add_chains(&patient);
	if (!add_scan(&patient))
		add_size(&patient);
	if (!advice->findings->len)
		add_finding(&patient,
			    (struct finding){ PROBLEM_NONE, .evidence = explain_health(&patient),
					      .cure = g_strdup("") });
	findings_sort(advice->findings);
}
