# SPDX-License-Identifier: GPL-2.0-or-later
# The library that `record --allocs` loads into its command. The program looks for it beside itself
# and in ../lib/datatype-prof/. It is never sanitized, since the command is not.

PRELOAD := $(patsubst ./%,%,$(dir $(PROGRAM))libdatatype-prof-allocs.so)
PRELOAD_OBJECTS := $(call objects,$(wildcard util/preload/*.c))

.PHONY: clean-preload

all: $(PRELOAD)
clean: clean-preload

# It unwinds through its own frames, as do exceptions from operator new. It has no C library to
# call (see util/preload/system.h), and it counts on tail calls, whatever CFLAGS says.
$(PRELOAD_OBJECTS): SANITIZE_FLAGS = -O2 -fPIC -fvisibility=hidden -fasynchronous-unwind-tables \
	-fno-builtin -fno-stack-protector -U_FORTIFY_SOURCE \
	$(if $(filter aarch64%,$(shell $(CC) -dumpmachine)),-mno-outline-atomics)

$(PRELOAD): $(PRELOAD_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -nostdlib -Wl,-z,now,-z,defs,--eh-frame-hdr -o $@ $^

clean-preload:
	rm -f $(PRELOAD)
