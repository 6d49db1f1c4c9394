#pragma once

#include <tl/compute.h>

TL_BINARY(remainder_binary)
