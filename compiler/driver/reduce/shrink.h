/* shrink.h: the search for a smaller specimen that still shows a symptom. */
#ifndef TLC_SHRINK_H
#define TLC_SHRINK_H

#include "compiler/driver/progress.h"
#include "compiler/driver/reduce/symptom.h"

/* Every specimen starts with this, so that the lines in messages are those of the final file. */
#define SPECIMEN_HEADING "# " GENERATED_MARK " The report follows the program.\n"

typedef struct {
    Driver *d;
    Symptom symptom;
    Specimen best;
    Node *syntax; /* of the best; null while it is shrunk as lines of text */
    Progress progress;
    double deadline;
    NameMap seen;
    size_t tried, kept;
    bool is_stopped, has_failed;
} Shrinker;

/* `best` has no text yet. False unless at least a copy of the source shows the symptom. */
bool shrink(Shrinker *s, const Source *source);

size_t count_lines(const char *text);

#endif
