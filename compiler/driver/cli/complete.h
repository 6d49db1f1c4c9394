/* complete.h: `tlc complete -- WORD...`, which the shells' completions call. */
#ifndef TLC_COMPLETE_H
#define TLC_COMPLETE_H

#include "compiler/driver/driver.h"

/* `words` follow the program's name, and the last is the one being typed. The first line printed is
 * "none", "folders", or "files" with the suffixes to keep, if any. Each later one is a whole word,
 * and perhaps a tab and what it means. */
void complete_words(Driver *d, size_t count, char *const *words);

#endif
