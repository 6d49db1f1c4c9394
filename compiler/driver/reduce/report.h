/* report.h: the bug report that ends a reduced program, as comments. */
#ifndef TLC_REDUCE_REPORT_H
#define TLC_REDUCE_REPORT_H

#include "compiler/driver/reduce/symptom.h"

/* The whole of the file `path`. */
bool write_report(Driver *d, const Symptom *symptom, const Specimen *specimen, const char *path,
                  Text *out);

#endif
