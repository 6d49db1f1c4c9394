// handles.hpp: a chip and a buffer, as Metalium 0.81 has them.
#pragma once

namespace tt::tt_metal::distributed {
class MeshDevice;
class MeshBuffer;
} // namespace tt::tt_metal::distributed

namespace tlc {
using NativeDevice = tt::tt_metal::distributed::MeshDevice;
using NativeBuffer = tt::tt_metal::distributed::MeshBuffer;
inline constexpr const char *metalium_release = "0.81";
} // namespace tlc
