/* cores.h: how many cores this process may keep busy. */
#ifndef TL_CORES_H
#define TL_CORES_H

/* The affinity mask's count, lowered to the control group's quota. Measured once. */
int tl_usable_cores(void);

/* The tightest quota, in whole cores, on the groups that `membership` (a /proc/self/cgroup) names
 * under `root` and on their ancestors; INT_MAX if there is none. */
int tl_cgroup_cores(const char *root, const char *membership);

#endif
