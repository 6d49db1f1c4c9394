#include "compiler/driver/measure/units.h"

#include <inttypes.h>

const char *with_commas(Arena *arena, int64_t number) {
    if (number < 1000) return arena_format(arena, "%" PRId64, number);
    return arena_format(arena, "%s,%03d", with_commas(arena, number / 1000), (int)(number % 1000));
}

const char *in_bytes(Arena *arena, int64_t bytes) {
    if (bytes < 1 << 10) return arena_format(arena, "%" PRId64 " B", bytes);
    if (bytes < 1 << 20) return arena_format(arena, "%.1f KiB", (double)bytes / (1 << 10));
    return arena_format(arena, "%.1f MiB", (double)bytes / (1 << 20));
}

const char *in_units(Arena *arena, double amount, const char *unit) {
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P"};
    size_t prefix = 3;
    for (; amount > 0 && amount < 0.9995 && prefix > 0; prefix--) amount *= 1000;
    for (; amount >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++) amount /= 1000;
    int decimals = amount < 9.995 ? 2 : amount < 99.95 ? 1 : 0;
    return arena_format(arena, "%.*f %s%s", decimals, amount, prefixes[prefix], unit);
}

const char *threads_in_words(Arena *arena, int count) {
    return arena_format(arena, "%d thread%s", count, count == 1 ? "" : "s");
}
