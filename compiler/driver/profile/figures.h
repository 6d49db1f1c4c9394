/* figures.h: what the forms of a profile share. */
#ifndef TLC_PROFILE_FIGURES_H
#define TLC_PROFILE_FIGURES_H

#include "compiler/driver/call/call.h"
#include "compiler/driver/measure/units.h"

/* A file that the profile cites. Its text is null if it is not at hand. */
typedef struct {
    const char *name;
    const char *cited_as; /* in the profile */
    Source source;
    bool generated;
} CitedFile;

typedef struct {
    Driver *d;
    const Call *call;
    const Profile *profile;
    LIST(CitedFile) files;
} Report;

/* A line of one of the report's files. Line 0 is none. */
typedef struct {
    size_t file;
    uint32_t line;
} Place;

/* places.c */
Place cpp_place(Report *report, const SpotCost *cost);
Place tl_place(Report *report, const SpotCost *cost);
/* The .tl line if there is one, and else the C++ line. */
Place users_place(Report *report, const SpotCost *cost);
const char *place_name(const Report *report, Place place);
/* Without its indentation; empty if it is not at hand. */
const char *place_text(const Report *report, Place place);

/* figures.c */
const char *role_name(Role role);
const char *activity_name(Activity activity);
/* Such as "matrix unit" or "data in 'a'". */
const char *spot_name(Arena *arena, const Spot *spot);
int percent(int64_t part, int64_t whole);

int64_t threads_with_role(const LaunchProfile *launch, Role role);
int64_t dram_bytes(const LaunchProfile *launch, bool writes);

/* How much of a launch's time something was busy. */
typedef struct {
    const char *name;
    int percent;
    const char *detail;
} Use;
enum { USES = 7 };
void list_uses(Arena *arena, const LaunchProfile *launch, Use uses[USES]);

/* advice.c */
typedef struct {
    const char *name;
    int64_t cycles;
} Share;
enum { SHARES = 11 };

typedef struct {
    Share path[SHARES]; /* what the critical path is made of, most first */
    const char *bottleneck, *suggestion;
} Verdict;
Verdict judge_launch(Report *report, const LaunchProfile *launch);

/* The forms, a file each. */
#define ESTIMATE_NOTICE "All figures are estimates from the model of tlc-sim(7), not measurements."
void write_summary(Report *report, Text *out);
void write_perfetto(Report *report, Text *out);
void write_page(Report *report, Text *out);

#endif
