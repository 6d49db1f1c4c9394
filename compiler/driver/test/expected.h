/* expected.h: the results that --expect gives. */
#ifndef TLC_EXPECTED_H
#define TLC_EXPECTED_H

#include "compiler/driver/test/subject.h"

bool judge_by_file(Driver *d, Node *function, const Call *given, Judge *judge);

#endif
