#pragma once

#include <tl/compute.h>

TL_UNARY(logical_not_unary)
