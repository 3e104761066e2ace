/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a reader should know before trusting the rows. */
#pragma once

#include "util/session/session.h"

/* From this share of the samples on, an image without types is more than a footnote. */
#define SERIOUS_TROUBLE_PERCENT 20

struct image_trouble {
	struct image *image; /* image_problem() says what is wrong, and the cure */
	u64 weight;
	enum reason reason; /* that of most of its unknown samples */
};

/* Of the samples that pass the filters, except where it says otherwise. */
struct summary {
	u64 samples, weight;
	u64 outcome_weight[OUTCOME_COUNT];
	u64 reason_weight[REASON_COUNT]; /* of the unknown ones */
	u64 imprecise;		    /* samples that landed after the instruction that caused them */
	u64 rejected;		    /* precise samples that their instruction contradicts */
	u64 foreign;		    /* samples of an architecture that we cannot decode */
	u64 unmapped_kernel_weight; /* at kernel addresses that no mapping covers */
	u64 lost;		    /* in all the inputs */
	double unsampled_percent;   /* of CPU time, in short tasks; the most of any input */
	struct image *rests_on_btf; /* the first image that has only BTF, or NULL */
	bool has_data_addresses;    /* reported by the hardware, or to be had from registers */
	GArray *troubles;	    /* struct image_trouble for images without types, worst first */
};

struct summary *summary_create(struct session *session);
void summary_destroy(struct summary *summary);
DEFINE_AUTOPTR(summary)

/*
 * Why @name may be none of the @known ones: "; " and then near names or the cure of a serious
 * trouble, or both. NULL if there is nothing to say. The caller frees it.
 */
char *missing_name_hint(struct session *session, const char *name, const GPtrArray *known);
