#pragma once

#include <tl/compute.h>

TL_UNARY(sqrt)
