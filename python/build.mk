# The Python package, in Debian's place for one. It is left out where Python has no headers.
PYTHON ?= /usr/bin/python3
PYTHON_PACKAGE := $(BUILD)/lib/python3/dist-packages/tlc
PYTHON_EXTENSION := $(PYTHON_PACKAGE)/_native.abi3.so
PYTHON_OBJECTS := $(call objects,$(sort $(wildcard python/native/*.c)))
PYTHON_SOURCES := $(wildcard $(addprefix python/tlc/,*.py *.pyi py.typed */*.py */*.tl))
PYTHON_PRODUCTS := $(PYTHON_EXTENSION) $(PYTHON_SOURCES:python/tlc/%=$(PYTHON_PACKAGE)/%)

ifndef PYTHON_INCLUDE
PYTHON_INCLUDE := $(shell $(PYTHON) -I -S -c 'import sys, sysconfig; \
	sys.version_info < (3, 11) or print(sysconfig.get_path("include"))' 2>/dev/null)
endif
PYTHON_CFLAGS := -isystem '$(PYTHON_INCLUDE)'
TIDY_FLAGS += $(PYTHON_CFLAGS)

.PHONY: python wheel
python: $(PYTHON_PRODUCTS) $(BUILD)/tlc
ifneq ($(shell test -e '$(PYTHON_INCLUDE)/Python.h' && echo found),)
all: python
endif

$(PYTHON_OBJECTS): ALL_CFLAGS += -fPIC -fvisibility=hidden $(PYTHON_CFLAGS) -U_GNU_SOURCE

# Kernels link against this, and find it by its soname among the libraries that are loaded.
$(PYTHON_EXTENSION): $(PYTHON_OBJECTS) $(LIBTL)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,libtl-python.so,-z,nodelete $(PYTHON_OBJECTS) \
		-Wl,--whole-archive $(LIBTL) -Wl,--no-whole-archive $(LIBTL_LIBS) -o $@

$(PYTHON_PACKAGE)/%: python/tlc/%
	@mkdir -p $(@D) && cp $< $@

wheel: all
	+TLC_BUILD=$(BUILD) $(PYTHON) -m pip wheel --quiet --no-build-isolation --no-deps --no-index \
		--wheel-dir $(BUILD) .
	@chmod 644 $(BUILD)/tlc-$(VERSION)-*.whl && ls $(BUILD)/tlc-$(VERSION)-*.whl
