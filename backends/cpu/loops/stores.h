/* stores.h: the loops of one write. */
#ifndef TLC_CPU_STORES_H
#define TLC_CPU_STORES_H

#include "backends/cpu/loops/traffic.h"

void lower_write(Context *cx, const CpuMachine *machine, const Node *write, Traffic traffic,
                 Nodes *out);

#endif
