# `make bench`, after `./setup bench`. BENCH_ROUNDS sets how many turns each contestant takes.
BENCH := $(BUILD)/bench
BENCH_ROUNDS ?= 7
BENCH_SOURCES := $(sort $(wildcard test/bench/*.c))
BENCH_KERNELS := $(patsubst %,$(BENCH)/%.o,kernels_llvm kernels_c fusion_llvm fusion_apart)
BENCH_HEADERS := $(BENCH_KERNELS:.o=.h)
openblas = $(or $(shell pkg-config $(1) openblas 2>/dev/null),\
                $(error OpenBLAS is missing: run ./setup bench))
BENCH_CFLAGS = -I$(BENCH) $(patsubst -I%,-isystem %,$(call openblas,--cflags))
TIDY_FLAGS += $(BENCH_CFLAGS)

# Either variable would keep OpenBLAS from choosing its best kernel for this machine.
.PHONY: bench
bench: $(BENCH)/bench
	@env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $< $(BENCH_ROUNDS) \
		$(BUILD)/tlc examples/linear/linear.tl -o $(BENCH)/linear.o

$(BENCH)/%_llvm.o $(BENCH)/%_llvm.h: test/bench/%.tl $(BUILD)/tlc
	@mkdir -p $(@D)
	$(BUILD)/tlc $< --prefix llvm_ -o $(BENCH)/$*_llvm.o

$(BENCH)/%_apart.o $(BENCH)/%_apart.h: test/bench/%.tl $(BUILD)/tlc
	@mkdir -p $(@D)
	$(BUILD)/tlc $< --prefix apart_ --skip group --skip stream -o $(BENCH)/$*_apart.o

$(BENCH)/%_c.c $(BENCH)/%_c.h: test/bench/%.tl $(BUILD)/tlc
	@mkdir -p $(@D)
	$(BUILD)/tlc $< --prefix c_ -t c -o $(BENCH)/$*_c.c

# With the options of `tlc run -t c`.
$(BENCH)/kernels_c.o: $(BENCH)/kernels_c.c
	$(CC) -O2 -march=native -I$(BUILD)/include -c $< -o $@

$(call objects,$(BENCH_SOURCES)): private ALL_CFLAGS += $(BENCH_CFLAGS)
$(call objects,test/bench/triad.c): private ALL_CFLAGS += -O3 -march=native -fopenmp
$(call objects,$(BENCH_SOURCES)) $(BENCH_SOURCES:%=$(BUILD)/lint/%.tidy): $(BENCH_HEADERS)

$(BENCH)/bench: $(call objects,$(BENCH_SOURCES)) $(BENCH_KERNELS) $(LIBTL)
	$(CC) $(CFLAGS) $(LDFLAGS) -fopenmp $^ $(call openblas,--libs) $(LIBTL_LIBS) -o $@
