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
