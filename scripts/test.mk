# SPDX-License-Identifier: GPL-2.0-or-later
# Each tests/unit/*.c is a cmocka program; pytest runs those and the end-to-end tests.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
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
