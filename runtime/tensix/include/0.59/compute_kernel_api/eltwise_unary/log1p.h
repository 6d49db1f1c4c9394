#pragma once

#include <tl/compute.h>

TL_UNARY(log1p)
