# SPDX-License-Identifier: GPL-2.0-or-later
# Distributions compress their debug files, and libelf's zlib is slow to inflate them.
LIBRARIES += libdeflate
