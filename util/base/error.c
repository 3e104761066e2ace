// SPDX-License-Identifier: GPL-2.0-or-later
#include "util/base/error.h"

GQuark dtp_error_quark(void)
{
	return g_quark_from_static_string("datatype-prof");
}
