#pragma once

#include <tl/compute.h>

TL_BINARY(atan2_binary)
