/* leftovers.h: removes a command's temporary files, however it ends. The process's first thread
 * does that at a signal, since the driver's may be anywhere, and a handler can do little. */
#ifndef TLC_LEFTOVERS_H
#define TLC_LEFTOVERS_H

#include "compiler/driver/driver.h"

/* For the first thread: the one before the driver starts, and the other until it has ended. */
void leftovers_catch_interrupts(void);
void leftovers_await_the_end(void);

/* For the driver's: at its start, and at its end. */
void leftovers_watch(Driver *d);
void leftovers_remove(void);
/* For the handler of a signal that will end the process. */
void leftovers_remove_before_dying(void);
/* Between these an interrupt waits, so that outputs appear together. */
void leftovers_hold(void);
void leftovers_release(void);

#endif
