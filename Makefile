# SPDX-License-Identifier: GPL-2.0-or-later
#
#   make               build ./datatype-prof
#   make deps GOAL     install the Debian packages that GOAL needs, and then make it
#   make demo          profile a small example and print its report
#   make test          run the tests; with SANITIZE=1, under ASan and UBSan
#   make lint          run the formatters' checks and the linters
#   make install       install below prefix=/usr/local, or DESTDIR; `make uninstall` undoes it
#   make dist deb      pack the sources, and a Debian package, into build/dist

VERSION := 0.2.0

PKG_CONFIG ?= pkg-config
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
LIBRARIES := glib-2.0 libelf libdw capstone libtraceevent libzstd liblzma jansson ncursesw libbpf \
	libdebuginfod libdeflate libisal libprotobuf-c libarchive

ifdef SANITIZE
BUILD ?= build/sanitize
PROGRAM ?= $(BUILD)/datatype-prof
SANITIZE_FLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all
endif
BUILD ?= build/release
PROGRAM ?= datatype-prof

# Expanded late, so that `make deps test` sees the libraries that `deps` installs. Their headers
# count as system headers, which keeps their warnings out of ours.
library_cflags = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))))
LIBRARY_CFLAGS = $(eval LIBRARY_CFLAGS := $(library_cflags))$(LIBRARY_CFLAGS)
LIBS = $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -liberty -lm
WARNINGS := -Wall -Wextra -Wshadow -Wmissing-prototypes -Wno-unused-parameter \
	-Wno-missing-field-initializers $(if $(WERROR),-Werror)
SOURCE_FLAGS = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. $(LIBRARY_CFLAGS) $(WARNINGS)
COMPILE = $(CC) $(SOURCE_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE_FLAGS) -MMD -MP
LINK = $(CC) $(CFLAGS) $(SANITIZE_FLAGS) $(LDFLAGS) -Wl,--as-needed

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
CORE_SOURCES := $(filter-out util/preload/%,$(wildcard util/*/*.c arch/*.c arch/*/*.c))
TOOL_SOURCES := $(wildcard tools/*.c)
CORE := $(BUILD)/libcore.a
# A rule that needs a package has this as a prerequisite, so that `make -j deps GOAL` waits for it.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

.PHONY: all check-libraries demo clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(PROGRAM)

$(PROGRAM): $(call objects,$(TOOL_SOURCES)) $(CORE)
	$(LINK) -o $@ $(filter %.o %.a,$^) $(LIBS)

$(CORE): $(call objects,$(CORE_SOURCES))
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c | check-libraries
	@mkdir -p $(@D)
	@echo "  CC  $<"
	@$(COMPILE) -c -o $@ $<

check-libraries: | $(AFTER_DEPS)
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' scripts/check-libraries $(LIBRARIES)

demo: all
	$(CC) -O2 -g -o $(BUILD)/demo Documentation/examples/demo.c
	./$(PROGRAM) record -o $(BUILD)/demo.data -- $(BUILD)/demo
	./$(PROGRAM) report --stdio -i $(BUILD)/demo.data
	./$(PROGRAM) annotate --stdio -i $(BUILD)/demo.data --data-type=session

clean:
	rm -rf build datatype-prof

include $(sort $(wildcard scripts/*.mk))
-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
