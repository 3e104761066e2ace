# SPDX-License-Identifier: GPL-2.0-or-later
# For kernel modules that gzip has compressed.
LIBRARIES += zlib
