/* dependencies.h: -MD, which writes a rule that names all that an output was made from. */
#ifndef TLC_DEPENDENCIES_H
#define TLC_DEPENDENCIES_H

#include "compiler/driver/driver.h"

bool write_dependencies(Driver *d);

#endif
