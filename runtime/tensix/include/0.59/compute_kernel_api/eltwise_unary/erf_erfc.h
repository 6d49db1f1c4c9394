#pragma once

#include <tl/compute.h>

TL_FLAGGED(erf, true)
TL_FLAGGED(erfc, true)
