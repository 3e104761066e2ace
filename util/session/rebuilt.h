/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Some recordings have no build ids: callgrind's, and often perf's in a pipe. A binary that
 * util/image/provenance.h lets pass, or that --symfs gives, may still show itself to be another
 * build by where the samples fall in it.
 */
#pragma once

#include "util/session/session.h"

struct build_check *build_check_create(struct session *session, bool has_symfs);
void build_check_destroy(struct build_check *check);

/* Call this before @recording is read. */
void build_check_begin(struct build_check *check, const struct profile_info *recording);
/* @recording names the binary at @path, which may be NULL, without a build id. */
void build_check_add_unidentified(struct build_check *check, const char *path,
				  const struct profile_info *recording);
/* Count a located site for or against its image. */
void build_check_add_site(struct build_check *check, const struct site *site);

/*
 * Refuse each binary that the sites so far contradict. If this @is_last, also warn of any that is
 * in doubt, and refuse a kernel that nothing shows to be the right one.
 */
void build_check_judge(struct build_check *check, bool is_last);
/* Take back the answer of a resolved site if its image has been refused. */
void build_check_apply(struct build_check *check, struct site *site);
