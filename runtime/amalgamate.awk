# Joins the C files named as arguments into one, with each project header in place of its first
# #include. Runs in the repository's root.

function paste(path,    line, status, quoted) {
    if (path in pasted) return
    pasted[path] = 1
    while ((status = (getline line < path)) > 0) {
        if (line !~ /^#include "/) {
            print line
            continue
        }
        split(line, quoted, "\"")
        paste(quoted[2] ~ /\// ? quoted[2] : "runtime/include/" quoted[2])
    }
    if (status < 0) {
        print path ": error: cannot read" > "/dev/stderr"
        exit 1
    }
    close(path)
    print ""
}

BEGIN {
    if (title) print "/* " title " */"
    else {
        print "/* tl_runtime.c: the core of libtl as one generated file. Compile it beside the C that"
        print " * tlc writes, and link with -lm -lpthread. See libtl(3). */"
    }
    print "#ifndef _GNU_SOURCE\n#define _GNU_SOURCE\n#endif"
    print "#if !defined(__GNUC__) && !defined(__attribute__)\n#define __attribute__(list)\n#endif\n"
    for (i = 1; i < ARGC; i++) paste(ARGV[i])
}
