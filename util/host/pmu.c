// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/host/pmu.h"

#include "util/base/error.h"

#define DEVICES "/sys/bus/event_source/devices"

char *pmu_read(const struct pmu *pmu, const char *file)
{
	return host_read(pmu->host, DEVICES "/%s/%s", pmu->name, file);
}

static void pmu_destroy(void *pmu)
{
	g_free(((struct pmu *)pmu)->name);
	g_free(pmu);
}

static struct pmu *pmu_create(const struct host *host, const char *name)
{
	g_autofree char *type = host_read(host, DEVICES "/%s/type", name);

	if (!type)
		return NULL;
	struct pmu *pmu = g_new0(struct pmu, 1);

	pmu->host = host;
	pmu->name = g_strdup(name);
	pmu->type = g_ascii_strtoull(type, NULL, 10);
	pmu->sampler = memory_sampler_for_pmu(name);

	g_autofree char *cpus = pmu_read(pmu, "cpus");

	pmu->is_core_kind = cpus;
	if (!cpus)
		cpus = pmu_read(pmu, "cpumask");
	pmu->has_cpus = cpus && cpu_mask_parse(cpus, &pmu->cpus);
	return pmu;
}

GPtrArray *pmus_read(const struct host *host)
{
	GPtrArray *pmus = g_ptr_array_new_with_free_func(pmu_destroy);
	g_auto(GStrv) names = host_list(host, DEVICES);

	for (char **name = names; *name; name++) {
		struct pmu *pmu = pmu_create(host, *name);

		if (pmu)
			g_ptr_array_add(pmus, pmu);
	}
	return pmus;
}

const struct pmu *pmus_find(const GPtrArray *pmus, const char *name)
{
	for (guint i = 0; i < pmus->len; i++) {
		const struct pmu *pmu = pmus->pdata[i];

		if (g_str_equal(pmu->name, name))
			return pmu;
	}
	return NULL;
}

char *pmu_event_terms(const struct pmu *pmu, const char *name)
{
	return host_read(pmu->host, DEVICES "/%s/events/%s", pmu->name, name);
}

static char *term_format(const struct pmu *pmu, const char *term)
{
	return host_read(pmu->host, DEVICES "/%s/format/%s", pmu->name, term);
}

bool pmu_has_event(const struct pmu *pmu, const char *name)
{
	g_autofree char *terms = pmu_event_terms(pmu, name);

	return terms;
}

bool pmu_has_term(const struct pmu *pmu, const char *term)
{
	g_autofree char *format = term_format(pmu, term);

	return format;
}

__u64 *attr_config_named(struct perf_event_attr *attr, const char *name)
{
	if (g_str_equal(name, "config"))
		return &attr->config;
	if (g_str_equal(name, "config1"))
		return &attr->config1;
	return g_str_equal(name, "config2") ? &attr->config2 : NULL;
}

static bool refuse_term(const struct pmu *pmu, const char *term, GError **error)
{
	g_auto(GStrv) terms = host_list(pmu->host, DEVICES "/%s/format", pmu->name);
	g_autofree char *known = g_strjoinv(", ", terms);

	return error_usage(error, "%s has no event or term '%s'; its terms are: %s", pmu->name,
			   term, *known ? known : "config, config1, config2");
}

bool pmu_set_term(const struct pmu *pmu, struct perf_event_attr *attr, const char *term, u64 value,
		  GError **error)
{
	g_autofree char *format = term_format(pmu, term);

	if (!format)
		return refuse_term(pmu, term, error);

	/* "config:8-15,40-47": bits are listed as CPUs are, and are filled from the lowest. */
	g_auto(GStrv) parts = g_strsplit(format, ":", 2);
	__u64 *config = g_strv_length(parts) == 2 ? attr_config_named(attr, parts[0]) : NULL;
	struct cpu_mask bits;

	if (!config || !cpu_mask_parse(parts[1], &bits) || cpu_mask_next(&bits, 64) >= 0)
		return error_usage(error, "'%s' of %s is in '%s', which cannot be set", term,
				   pmu->name, format);

	u64 max = low_bits(cpu_mask_count(&bits));

	if (value > max)
		return error_usage(error, "'%s' of %s is at most %" PRIu64, term, pmu->name, max);
	for (int bit = cpu_mask_next(&bits, 0); bit >= 0; bit = cpu_mask_next(&bits, bit + 1)) {
		*config = (*config & ~BIT(bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return true;
}
