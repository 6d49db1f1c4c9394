/* libfuzzer.c: feeds the reader that $READER names. */
#include "test/parsers/targets.h"

#include <stdlib.h>

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static Reader *reader;
    if (!reader) reader = reader_named(getenv("READER"));
    feed(reader, bytes, size);
    return 0;
}
