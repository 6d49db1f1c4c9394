#pragma once

#include <tl/compute.h>

TL_BINARY(fmod_binary)
