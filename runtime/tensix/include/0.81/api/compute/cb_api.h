#pragma once

#include <tl/buffers.h>
