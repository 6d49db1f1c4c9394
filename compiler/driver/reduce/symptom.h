/* symptom.h: what `tlc reduce` keeps, and whether a program still shows it. */
#ifndef TLC_SYMPTOM_H
#define TLC_SYMPTOM_H

#include "compiler/driver/test/findings.h"

/* A program with the options and the case that it is tried under. */
typedef struct {
    const char *text;
    Options options;
    Case at;
} Specimen;

typedef struct {
    Strings command;     /* the words of --command; else tlc's own examination judges */
    const char *message; /* of --message */
    Examination examination;
    Finding finding; /* the latest that showed it */
    const char *signature;
    const char *path; /* where specimens are written */
    double timeout;
} Symptom;

/* Looks at the user's file. The specimen gets its options and its case, but no text. */
bool symptom_find(Driver *d, const char *output, Symptom *symptom, Specimen *specimen);

typedef enum { SYMPTOM_GONE, SYMPTOM_SHOWS, SYMPTOM_INTERRUPTED, SYMPTOM_UNTRIED } Showing;

/* The last of those has been reported. */
Showing symptom_try(Driver *d, Symptom *symptom, const Specimen *specimen);
/* Writes the text to the symptom's path, and gives the options for that file. */
bool specimen_place(Driver *d, const Symptom *symptom, const Specimen *specimen, Options *options);
/* --command for this file. */
Strings symptom_command(Arena *arena, const Symptom *symptom, const char *path);

#endif
