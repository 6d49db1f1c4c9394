#include "compiler/driver/progress.h"

#include "runtime/host.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

Progress progress_start(double budget) {
    Progress progress = {.start = tl_clock(), .budget = budget};
    struct winsize window;
    const char *terminal = getenv("TERM");
    if (terminal && strcmp(terminal, "dumb") != 0 && ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0)
        progress.columns = window.ws_col;
    return progress;
}

void progress_end(Progress *progress) {
    if (progress->has_open_line) fputs("\r\033[K", stderr);
    progress->has_open_line = false;
}

void progress_show(Progress *progress, bool lasts, const char *format, ...) {
    char line[512];
    double seconds = tl_clock() - progress->start;
    int length = progress->budget > 0
                     ? snprintf(line, sizeof line, "[%4.1f of %g s] ", seconds, progress->budget)
                     : snprintf(line, sizeof line, "[%4.1f s] ", seconds);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - (size_t)length, format, arguments);
    va_end(arguments);
    progress_end(progress);
    progress->has_open_line = progress->columns && !lasts;
    if (progress->has_open_line)
        fprintf(stderr, "%.*s", progress->columns - 1, line);
    else
        fprintf(stderr, "%s\n", line);
}
