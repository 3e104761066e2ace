# SPDX-License-Identifier: GPL-2.0-or-later
# The encoder of `report --format pprof`, which protoc-c makes from util/export/pprof.proto.

GENERATED := $(BUILD)/generated
PPROF_USERS := $(call objects,util/export/pprof.c) $(GENERATED)/pprof.pb-c.o lint-c

$(GENERATED)/%.pb-c.c $(GENERATED)/%.pb-c.h: util/export/%.proto | check-libraries
	@mkdir -p $(@D)
	@protoc-c --proto_path=$(<D) --c_out=$(@D) $<

$(GENERATED)/%.o: $(GENERATED)/%.c
	@$(COMPILE) -c -o $@ $<

$(CORE): $(GENERATED)/pprof.pb-c.o
$(PPROF_USERS): $(GENERATED)/pprof.pb-c.h
$(PPROF_USERS): SOURCE_FLAGS += -isystem $(GENERATED)
