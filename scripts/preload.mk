# SPDX-License-Identifier: GPL-2.0-or-later
# The library that `record --allocs` loads into its command. The program looks for it beside itself
# and in ../lib/datatype-prof/. It is never sanitized, since the command is not.

PRELOAD := $(patsubst ./%,%,$(dir $(PROGRAM))libdatatype-prof-allocs.so)
PRELOAD_OBJECTS := $(call objects,$(wildcard util/preload/*.c))

.PHONY: clean-preload

all: $(PRELOAD)
clean: clean-preload

# It unwinds through its own frames, as do exceptions from operator new. Without -fno-builtin the
# compiler assumes that malloc changes no variable of ours.
$(PRELOAD_OBJECTS): SANITIZE_FLAGS := -fPIC -fvisibility=hidden -fasynchronous-unwind-tables \
	-fno-builtin-malloc -fno-builtin-free -fno-builtin-aligned_alloc

$(PRELOAD): $(PRELOAD_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,now,-z,defs,--eh-frame-hdr -o $@ $^

clean-preload:
	rm -f $(PRELOAD)
