// host.hpp: tensors that stay on a chip, and programs that are built once. See tl-tensix(7).
// Every failure is an exception. None of these classes may be used by two threads at once.
#ifndef TLC_HOST_HPP // each folder has a copy, and one source may include several
#define TLC_HOST_HPP

#include "handles.hpp"
#include "tl.h"

#include <concepts>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace tlc {

// what() is a whole message, as in "x.npy: error: ...".
struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
};

using DeviceHandle = std::shared_ptr<NativeDevice>;
using BufferHandle = std::shared_ptr<NativeBuffer>;

// A chip. Copies share it, and it stays open while any tensor or program uses it.
class Device {
  public:
    // Devices of one id share the chip, which closes with the last of them.
    explicit Device(int id = 0);
    // One that the caller opened, and closes after its tensors and programs are gone.
    explicit Device(NativeDevice &opened) : handle(&opened, [](NativeDevice *) {}) {}

    NativeDevice &native() const { return *handle; }
    // Waits for every call so far.
    void finish() const;

  private:
    DeviceHandle handle;
};

// How a tile is held on the chip: see tlc-program(5).
struct Format {
    const char *name;
    enum { values, blocks, bits } holds;
    tl_dtype element;
    uint32_t tile_bytes;

    static const Format &named(const std::string &name);
};

struct TensorType {
    tl_dtype dtype; // the element that the source declares
    std::vector<int64_t> shape;
    const Format *format; // null for a scalar parameter

    int64_t count() const;
    // At least one page, so that an empty tensor has an address too.
    uint64_t bytes() const;
    std::string spelling() const;
};

// An interleaved DRAM buffer of 32x32 tiles. Copies share it.
class Tensor {
  public:
    // `name` is for messages. The contents are undefined.
    Tensor(Device device, std::string name, TensorType type);
    // Takes the caller's buffer, which must have that layout and size.
    Tensor(Device device, std::string name, TensorType type, BufferHandle buffer);

    // Converts from any element type and layout. Floats are rounded; a value out of range, or a
    // float for an integer, is an error.
    void upload(const tl_tensor &from);
    // The elements in row-major order, as type().dtype.
    std::vector<uint8_t> download_bytes() const;

    template <typename Element> void upload(const std::vector<Element> &row_major) {
        upload_elements(dtype_of<Element>(), row_major.data(), row_major.size());
    }
    template <typename Element = float> std::vector<Element> download() const {
        std::vector<Element> row_major(described.count());
        download_elements(dtype_of<Element>(), row_major.data());
        return row_major;
    }

    const TensorType &type() const { return described; }
    const Device &device() const { return owner; }
    const BufferHandle &buffer() const { return handle; }

  private:
    Device owner;
    std::string name;
    TensorType described;
    BufferHandle handle;

    template <typename Element> static constexpr tl_dtype dtype_of() {
        static_assert(std::integral<Element> || std::floating_point<Element>);
        const int whole = std::signed_integral<Element> ? TL_INT : TL_UINT;
        return {uint8_t(std::integral<Element> ? whole : TL_FLOAT), 8 * sizeof(Element), 1};
    }
    void upload_elements(tl_dtype dtype, const void *data, size_t count);
    void download_elements(tl_dtype dtype, void *data) const;
};

struct Parameter {
    std::string name;
    enum { input, ref, result } role;
    TensorType type;
};

using Argument = std::variant<const Tensor *, double, int64_t, uint64_t>;

// The launches of a folder's program.json. The first call builds their kernels; a later one only
// changes runtime arguments, so it may take other tensors and scalars.
class Program {
  public:
    Program(Device device, const std::string &folder);
    Program(Program &&) noexcept;
    ~Program();

    // The results come last.
    static std::vector<Parameter> parameters_of(const std::string &folder);
    const Parameter &parameter(const std::string &name) const;

    // A new tensor of the type of this parameter or result.
    Tensor allocate(const std::string &name) const;
    template <typename Data> Tensor upload(const std::string &name, const Data &data) const {
        Tensor tensor = allocate(name);
        tensor.upload(data);
        return tensor;
    }

    // Takes an argument for each parameter and result. Returns once the launches are queued, unless
    // the program has run-time checks, which it waits for.
    void run(const std::vector<Argument> &arguments);

  private:
    struct State;
    std::unique_ptr<State> state;
};

// The absolute path of the folder that holds a file.
std::string folder_of(const std::string &file);

// The whole of an executable, which takes its arguments as `tlc run` does. Gives the exit status.
int command_line(const std::string &folder, const std::map<std::string, std::string> &defaults,
                 int count, char **words);

} // namespace tlc

#endif
