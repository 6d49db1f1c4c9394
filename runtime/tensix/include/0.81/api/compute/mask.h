#pragma once

#include <tl/compute/mask.h>
