/* findings.h: what `tlc test` and `tlc reduce` share: which examinations to make, and their words.
 */
#ifndef TLC_FINDINGS_H
#define TLC_FINDINGS_H

#include "compiler/driver/test/examine.h"

typedef LIST(Examination) Examinations;

/* Checks the program, and gives the names of those entry points that the command line keeps. */
bool list_entries(Driver *d, Strings *entries);
/* One for each of the entry points, a null name being the usual one, and each of the targets. */
Examinations examinations_for(Driver *d, Strings entries);
/* "linear on cpu" */
const char *finding_subject(Driver *d, const Examination *examination, const Finding *finding);
/* A fault in a few words, with its case; then its message, on lines of its own. */
const char *fault_in_words(Driver *d, const Examination *examination, const Finding *finding);

#endif
