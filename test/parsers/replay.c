/* replay.c: replay READER FILE... feeds it those files, whose paths must be absolute. */
#include "test/parsers/targets.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    Reader *reader = reader_named(argv[1]);
    for (int i = 2; i < argc; i++) {
        char *bytes;
        size_t size;
        puts(argv[i]);
        fflush(stdout);
        if (tl_os_read(argv[i], 1 << 24, &bytes, &size) != TL_OK)
            internal_error("%s", tl_last_error());
        feed(reader, bytes, size);
        free(bytes);
    }
    return 0;
}
