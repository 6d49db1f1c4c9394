# One kernel as a shared library, made in each of the two ways that a user can get the runtime.
PLUGIN_FLAGS = -std=c11 -pedantic $(WARNINGS) $(CFLAGS) $(LDFLAGS) -fPIC -shared

test/unit/runtime/library: $(BUILD)/test/runtime/linked.so $(BUILD)/test/runtime/amalgamated.so

$(BUILD)/test/runtime/linked.so: test/runtime/plugin.c $(LIBTL_FILES)
	@mkdir -p $(@D)
	$(CC) $(PLUGIN_FLAGS) $< -o $@ \
		$$(PKG_CONFIG_PATH=$(BUILD)/lib/pkgconfig pkg-config --cflags --libs tl)

$(BUILD)/test/runtime/amalgamated.so: test/runtime/plugin.c $(LIBTL_FILES)
	@mkdir -p $(@D)
	$(CC) $(PLUGIN_FLAGS) -I$(BUILD)/include $< $(BUILD)/include/tl_runtime.c -o $@ -lm -lpthread

# `make race-check` runs the tests of the thread pool under ThreadSanitizer, whose older versions
# cannot start where addresses are randomised widely.
.PHONY: race-check
race-check: $(LIBTL_FILES)
	@mkdir -p $(BUILD)/test/runtime
	$(CC) $(ALL_CFLAGS) -fsanitize=thread test/unit/runtime/parallel.c $(BUILD)/include/tl_runtime.c \
		-o $(BUILD)/test/runtime/races -lcmocka -lm -lpthread
	TSAN_OPTIONS=halt_on_error=1 setarch -R $(BUILD)/test/runtime/races
