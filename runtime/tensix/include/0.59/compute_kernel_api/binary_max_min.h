#pragma once

#include <tl/compute.h>

TL_BINARY(binary_max)
TL_BINARY(binary_min)
