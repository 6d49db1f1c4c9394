// tlc_host.hpp: the command line and the tensors of a host program. Written by tlc.
// Tensors come from and go to .npy files of row-major float32, whatever their type on the chip.
#pragma once

#include "tlc_device.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <string>

namespace tlc {

enum class Type { boolean, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64 };

// To the nearest value of the type, ties to even.
inline float rounded(float value, Type type) {
    if (type == Type::boolean) return value != 0;
    if ((type != Type::f16 && type != Type::bf16) || !std::isfinite(value)) return value;
    const bool half = type == Type::f16;
    const int unit = std::max(std::ilogb(value), half ? -14 : -126) - (half ? 10 : 7);
    value = std::ldexp(std::nearbyint(std::ldexp(value, -unit)), unit);
    return half && std::abs(value) > 65504 ? value * INFINITY : value;
}

// Each name is given once, as NAME=VALUE.
class Arguments {
  public:
    Arguments(int argc, char **argv, std::initializer_list<std::string> names) {
        for (int i = 1; i < argc; ++i) {
            const std::string word = argv[i], name = word.substr(0, word.find('='));
            if (name == word || !std::count(names.begin(), names.end(), name) ||
                !values.emplace(name, word.substr(name.size() + 1)).second)
                throw std::runtime_error("unexpected argument '" + word + "'");
        }
        for (const std::string &name : names)
            if (!values.count(name)) throw std::runtime_error("give " + name + "=...");
    }

    const std::string &text(const std::string &name) const { return values.at(name); }

    // A float's f32 bits, or an integer's word.
    uint32_t scalar(const std::string &name, Type type) const {
        const std::string &word = text(name);
        if (type == Type::boolean && (word == "true" || word == "false")) return word == "true";
        char *end = nullptr;
        const double number = std::strtod(word.c_str(), &end);
        const bool is_number = !word.empty() && !*end;
        if (is_number && type >= Type::f16) return std::bit_cast<uint32_t>(rounded(number, type));

        const bool is_signed = type >= Type::i8 && type <= Type::i64;
        const int size = int(type) - int(is_signed ? Type::i8 : Type::u8);
        const double count = type == Type::boolean ? 2 : std::ldexp(1, 8 << std::min(size, 2));
        const double lowest = is_signed ? -count / 2 : 0;
        if (is_number && number == std::trunc(number) && number >= lowest &&
            number < lowest + count)
            return uint32_t(int64_t(number));
        throw std::runtime_error("'" + word + "' is no value for " + name);
    }

  private:
    std::map<std::string, std::string> values;
};

// An interleaved DRAM buffer of 32x32 tiles. A vector is a matrix of one row.
class Tensor {
  public:
    DramBuffer buffer;

    Tensor() = default;
    Tensor(Device &device, std::initializer_list<size_t> sizes, Type type)
        : shape(sizes), type(type) {
        for (size_t size : shape) count *= size;
        if (shape.size() > 0) columns = shape.back();
        if (shape.size() > 1) rows = shape[shape.size() - 2];
        if (count > 0) pages = count / rows / columns * tiles(rows) * tiles(columns);
        buffer = device.allocate(pages * 2048 * halves(), 2048 * halves());
    }

    uint32_t address() const { return buffer->address(); }

    void load(Device &device, const std::string &path) const {
        std::ifstream file(path, std::ios::binary);
        char start[10] = {};
        file.read(start, sizeof start);
        std::string header(uint8_t(start[8]) + 256 * uint8_t(start[9]), ' ');
        file.read(header.data(), header.size());
        std::vector<float> elements(count);
        file.read(reinterpret_cast<char *>(elements.data()), count * sizeof(float));
        if (!file || std::string(start, 7) != "\x93NUMPY\1" || !header.starts_with(description()))
            throw std::runtime_error(path + ": expected a .npy file with " + description() + "}");

        std::vector<uint16_t> data(pages * 1024 * halves());
        for (size_t i = 0; i < count; ++i) {
            const uint32_t bits = std::bit_cast<uint32_t>(rounded(elements[i], type));
            data[position(i) * halves()] = bits;
            data[position(i) * halves() + halves() - 1] = bits >> 16;
        }
        device.write(buffer, data);
    }

    void save(Device &device, const std::string &path) const {
        std::vector<uint16_t> data(pages * 1024 * halves());
        device.read(buffer, data);
        std::vector<float> elements(count);
        for (size_t i = 0; i < count; ++i) {
            const uint16_t *parts = &data[position(i) * halves()];
            const uint32_t bits =
                uint32_t(parts[halves() - 1]) << 16 | (halves() == 2 ? parts[0] : 0);
            elements[i] = rounded(std::bit_cast<float>(bits), type);
        }

        std::string header = description() + ", }";
        header.append(63 - (header.size() + 10) % 64, ' ').push_back('\n');
        const std::string draft = path + ".part";
        std::ofstream file(draft, std::ios::binary);
        file << "\x93NUMPY\1" << '\0' << char(header.size()) << char(header.size() >> 8) << header;
        file.write(reinterpret_cast<const char *>(elements.data()), count * sizeof(float));
        file.close();
        if (!file) {
            std::filesystem::remove(draft);
            throw std::runtime_error(path + ": cannot write this file");
        }
        std::filesystem::rename(draft, path);
    }

  private:
    std::vector<size_t> shape;
    Type type = Type::f32;
    size_t count = 1, rows = 1, columns = 1, pages = 1;

    static size_t tiles(size_t size) { return (size + 31) / 32; }
    size_t halves() const { return type == Type::bf16 || type == Type::boolean ? 1 : 2; }

    // Tiles are in row-major order, and each is four row-major faces of 16x16.
    size_t position(size_t index) const {
        const size_t column = index % columns, row = index / columns % rows;
        const size_t page =
            (index / columns / rows * tiles(rows) + row / 32) * tiles(columns) + column / 32;
        return page * 1024 + row / 16 % 2 * 512 + column / 16 % 2 * 256 + row % 16 * 16 +
               column % 16;
    }

    // How NumPy starts the header.
    std::string description() const {
        std::string text = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
        for (size_t axis = 0; axis < shape.size(); ++axis)
            text += (axis ? ", " : "") + std::to_string(shape[axis]);
        return text + (shape.size() == 1 ? ",)" : ")");
    }
};

inline CircularBufferConfig circular_buffer(uint8_t index, tt::DataFormat format, uint32_t pages) {
    const uint32_t page_bytes = format == tt::DataFormat::Float16_b ? 2048 : 4096;
    CircularBufferConfig config(pages * page_bytes, {{index, format}});
    config.set_page_size(index, page_bytes);
    return config;
}

// Where a core's share of the work starts. The first `total % cores` cores take one more.
inline uint32_t share_start(uint32_t total, uint32_t cores, uint32_t core) {
    return core * (total / cores) + std::min(core, total % cores);
}

// Where the kernels were when this was built, unless they have moved to $TLC_KERNELS.
inline std::string kernel_folder() {
    const char *moved = std::getenv("TLC_KERNELS");
    const auto here = std::filesystem::absolute(__FILE__).parent_path();
    return (moved ? std::filesystem::absolute(moved) : here).string();
}

inline int report_errors(void (*run)(int, char **), int argc, char **argv) {
    try {
        run(argc, argv);
        return 0;
    } catch (const std::exception &error) {
        std::cerr << argv[0] << ": error: " << error.what() << '\n';
        return 1;
    }
}

} // namespace tlc
