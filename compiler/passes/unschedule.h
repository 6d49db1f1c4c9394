/* unschedule.h: readies a function to be printed as source. */
#ifndef TLC_UNSCHEDULE_H
#define TLC_UNSCHEDULE_H

#include "compiler/ir/ir.h"

/* Gives the normal level, without what compiling the source will work out again. */
Node *unschedule(Context *cx, Node *function, Level level);

#endif
