// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/text.h"
#include "util/record/plan.h"

static const struct {
	u64 bit;
	const char *name;
} sample_fields[] = {
	{ PERF_SAMPLE_IDENTIFIER, "IDENTIFIER" },
	{ PERF_SAMPLE_IP, "IP" },
	{ PERF_SAMPLE_TID, "TID" },
	{ PERF_SAMPLE_TIME, "TIME" },
	{ PERF_SAMPLE_ADDR, "ADDR" },
	{ PERF_SAMPLE_CPU, "CPU" },
	{ PERF_SAMPLE_PERIOD, "PERIOD" },
	{ PERF_SAMPLE_CALLCHAIN, "CALLCHAIN" },
	{ PERF_SAMPLE_RAW, "RAW" },
	{ PERF_SAMPLE_BRANCH_STACK, "BRANCH_STACK" },
	{ PERF_SAMPLE_REGS_USER, "REGS_USER" },
	{ PERF_SAMPLE_STACK_USER, "STACK_USER" },
	{ PERF_SAMPLE_WEIGHT, "WEIGHT" },
	{ PERF_SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT" },
	{ PERF_SAMPLE_DATA_SRC, "DATA_SRC" },
	{ PERF_SAMPLE_REGS_INTR, "REGS_INTR" },
	{ PERF_SAMPLE_CGROUP, "CGROUP" },
};

static void print_sampling(const struct event *event, FILE *out)
{
	const struct perf_event_attr *attr = &event->attr;
	bool user = !attr->exclude_user && !event->drops_user;
	bool kernel = !attr->exclude_kernel && !event->drops_kernel;

	if (!attr->sample_period || event_is_software(event, PERF_COUNT_SW_DUMMY))
		return;
	fprintf(out, attr->freq ? "  rate    %llu Hz\n" : "  rate    one in %llu\n",
		attr->sample_period);
	fprintf(out, "  modes   %s%s%s\n", user ? "user" : "", user && kernel ? ", " : "",
		kernel ? "kernel" : "");
	if (event_has_trace(event)) {
		fputs("  fields  a trace in the AUX area\n", out);
		return;
	}
	fputs("  fields ", out);
	for (size_t i = 0; i < G_N_ELEMENTS(sample_fields); i++) {
		if (event_recorded_attr(event).sample_type & sample_fields[i].bit)
			fprintf(out, " %s", sample_fields[i].name);
	}
	fputc('\n', out);
	if (event->max_callers)
		fprintf(out, "  callers up to %u, from %u bytes of stack that are not kept\n",
			event->max_callers, attr->sample_stack_user);
}

static void print_line(const char *label, const char *text, FILE *out)
{
	g_autofree char *printable = text_printable(text);

	fprintf(out, "%s%s\n", label, printable);
}

static void print_event(const struct event *event, FILE *out)
{
	const struct perf_event_attr *attr = &event->attr;
	g_autofree char *cpus = cpu_mask_format(&event->cpus);

	print_line("", event->name, out);
	fprintf(out, "  why     %s%s%s\n", event->sampler ? event->sampler->name : "",
		event->sampler ? ": " : "", event->purpose);
	fprintf(out, "  attr    type=%u config=%#llx", attr->type, attr->config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		fprintf(out, " bp_type=%u bp_addr=%#llx bp_len=%llu", attr->bp_type, attr->bp_addr,
			attr->bp_len);
	else if (attr->config1 || attr->config2)
		fprintf(out, " config1=%#llx config2=%#llx", attr->config1, attr->config2);
	fprintf(out, " precise_ip=%u\n", (unsigned int)attr->precise_ip);
	fprintf(out, "  cpus    %s\n", cpus);
	for (guint i = 0; i < event->cgroups->len; i++)
		print_line("  cgroup  ", event->cgroups->pdata[i], out);
	if (event->leader)
		print_line("  leader  ", event->leader->name, out);
	print_sampling(event, out);
}

void plan_print(const struct plan *plan, FILE *out)
{
	for (guint i = 0; i < plan->events->len; i++)
		print_event(plan->events->pdata[i], out);
	for (guint i = 0; i < plan->notes->len; i++)
		print_line("note: ", plan->notes->pdata[i], out);
}
