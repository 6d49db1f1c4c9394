#pragma once

#include <tl/compute.h>

TL_FLAGGED(log1p, false)
