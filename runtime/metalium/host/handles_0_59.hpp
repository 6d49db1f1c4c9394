// handles.hpp: a chip and a buffer, as Metalium 0.59 has them.
#pragma once

namespace tt::tt_metal {
class IDevice;
class Buffer;
} // namespace tt::tt_metal

namespace tlc {
using NativeDevice = tt::tt_metal::IDevice;
using NativeBuffer = tt::tt_metal::Buffer;
inline constexpr const char *metalium_release = "0.59";
} // namespace tlc
