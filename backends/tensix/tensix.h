/* tensix.h: from tiles to Metalium's reader, compute and writer kernels. */
#ifndef TLC_BACKEND_TENSIX_H
#define TLC_BACKEND_TENSIX_H

#include "compiler/passes/passes.h"

typedef struct TensixMachine TensixMachine;

/* From the values of --chip, --cores and --metalium; null stands for the default. Gives null after
 * reporting one that is wrong. */
const TensixMachine *tensix_machine(Context *cx, const char *chip, const char *cores,
                                    const char *metalium);

/* Their machine is a TensixMachine. They report a size that is not fixed. */
extern const Pass tensix_passes[];

/* The kernels, the host program, CMakeLists.txt and program.json, by paths within their folder. */
bool tensix_emit(Context *cx, Node *function, const TensixMachine *machine, OutputFiles *files);

#endif
