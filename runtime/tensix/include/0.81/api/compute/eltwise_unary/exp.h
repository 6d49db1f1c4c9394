#pragma once

#include <tl/compute.h>

TL_FLAGGED(exp, false)
