# SPDX-License-Identifier: GPL-2.0-or-later
# Each tests/drivers/*.c is a program on our code that end-to-end tests run.

TEST_DRIVERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/drivers/*.c))

$(TEST_DRIVERS): %: %.o $(BUILD)/libtestsupport.a $(CORE)
	@$(LINK) -o $@ $^ $(LIBS)

test-programs: $(TEST_DRIVERS)
