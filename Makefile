# Each folder's build.mk adds its own rules. $(BUILD) is laid out like an installation, with bin,
# lib, include and share, because tlc finds its support files relative to its own executable.
BUILD ?= build
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Werror
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE $(WARNINGS) -I. -Iruntime/include $(CPPFLAGS) $(CFLAGS)

.DELETE_ON_ERROR:
.SUFFIXES:
.PHONY: all test clean
all:

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

include $(wildcard runtime/build.mk runtime/tensix/build.mk compiler/build.mk man/build.mk test/build.mk)

# Objects depend on the flags and the makefiles as well as on their sources.
FLAGS_FILE := $(BUILD)/obj/flags
FLAGS := $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
ifneq ($(FLAGS),$(file <$(FLAGS_FILE)))
$(shell mkdir -p $(dir $(FLAGS_FILE)))
$(file >$(FLAGS_FILE),$(FLAGS))
endif

$(BUILD)/obj/%.o: %.c $(FLAGS_FILE) $(MAKEFILE_LIST)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
