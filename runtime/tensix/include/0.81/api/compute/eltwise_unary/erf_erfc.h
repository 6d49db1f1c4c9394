#pragma once

#include <tl/compute.h>

TL_FLAGGED(erf, true)
TL_UNARY(erfc)
