/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Putting the files that images have used into a bundle. */
#pragma once

#include "util/image/bundled.h"

/* Before reading: the images are to go into @bundle, which notes what shows them to be right. */
void image_set_begin_export(struct image_set *set, struct bundle *bundle);
/* After reading: add each image whose files were sought, with those files. */
bool image_set_export(struct image_set *set, GError **error);
