/* counted_exit.c: the simulator and the trials run in children that end by _exit, which would lose
 * their line counts. */
void write_counts(void) __asm__("__gcov_dump");
void real_exit(int status) __asm__("__real__exit");
void counted_exit(int status) __asm__("__wrap__exit");

void counted_exit(int status) {
    write_counts();
    real_exit(status);
}
