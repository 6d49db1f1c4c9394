#pragma once

#include <tl/compute/fill.h>
