# SPDX-License-Identifier: GPL-2.0-or-later
# tests/ has a folder for each folder of the sources. A C file in one is a cmocka program; pytest
# runs those and its own tests.

NOT_UNIT_TESTS := $(foreach name,accuracy bench drivers fuzz programs support vm,tests/$(name)/%)
UNIT_SOURCES := $(filter-out $(NOT_UNIT_TESTS),$(wildcard tests/*/*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(UNIT_SOURCES))
TEST_SUPPORT := $(BUILD)/libtestsupport.a

.PHONY: test test-programs

$(TEST_SUPPORT): $(call objects,$(wildcard tests/support/*.c))
	@rm -f $@
	@$(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(TEST_SUPPORT) $(CORE)
	@$(LINK) -o $@ $^ $(LIBS) -lcmocka

test-programs: all $(UNIT_TESTS)

test: test-programs
	DTP_PROGRAM=$(abspath $(PROGRAM)) DTP_BUILD=$(abspath $(BUILD)) \
		$(PYTHON) -B -m pytest -q -n auto $(TESTS)
