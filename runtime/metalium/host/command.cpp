// command.cpp: the command line of a host program. It reads every argument before it opens a chip.
#include "internal.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <optional>
#include <utility>

namespace tlc {
namespace {

constexpr int exit_usage = 2;

struct UsageError : Error {
    explicit UsageError(const std::string &cause) : Error("error: " + cause) {}
};

using Texts = std::map<std::string, std::string>;

struct Command {
    std::vector<Parameter> parameters;
    Texts given;
    std::optional<std::string> in, out;

    // A dash may stand for an underscore.
    void give(std::string name, const std::string &text) {
        std::ranges::replace(name, '-', '_');
        const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
        if (parameter == parameters.end() || parameter->role == Parameter::result)
            throw UsageError("there is no parameter '" + name + "'; --help lists them");
        if (!given.emplace(name, text).second) throw UsageError("'" + name + "' is given twice");
    }

    void read_words(int count, char **words) {
        for (int i = 1; i < count; ++i) {
            const std::string word = words[i];
            const size_t equals = word.find('=');
            const std::string name = word.substr(0, equals);
            const bool dashed = word.starts_with("--");
            if (equals == word.npos && !dashed)
                throw UsageError("expected NAME=VALUE or --NAME VALUE, not '" + word + "'");
            if (equals == word.npos && ++i == count) throw UsageError(name + " needs a value");
            const std::string text = equals == word.npos ? words[i] : word.substr(equals + 1);
            if (name != "--in" && name != "--out")
                give(name.substr(dashed ? 2 : 0), text);
            else if (std::exchange(name == "--in" ? in : out, text))
                throw UsageError(name + " is given twice");
        }
    }

    void check_files() const {
        if (in && in->ends_with(".npy"))
            throw UsageError("--in needs a .safetensors file; give a .npy as NAME=" + *in);
        if (!out || out->ends_with(".safetensors")) return;
        if (!out->ends_with(".npy")) throw UsageError("--out needs a .npy or .safetensors file");
        const size_t written =
            parameters.size() - std::ranges::count(parameters, Parameter::input, &Parameter::role);
        if (written != 1)
            throw UsageError("a .npy file holds one tensor, but this program gives " +
                             std::to_string(written) + "; use a .safetensors");
    }
};

Array fitted(const Parameter &parameter, const std::string &path, const tl_tensor &stored) {
    try {
        Array array = converted(stored, parameter.type.dtype, parameter.name);
        if (array.shape == parameter.type.shape) return array;
        throw Error("error: '" + parameter.name + "' has the shape " + spell_shape(array.shape) +
                    " here, but the program was compiled for " + spell_shape(parameter.type.shape));
    } catch (const Error &error) {
        throw Error(path + ": " + error.what());
    }
}

// From a safetensors file, its only tensor or the one named like the parameter.
Array from_text(const Parameter &parameter, const std::string &text) {
    if (text.ends_with(".safetensors")) {
        const Safetensors file(text);
        const std::vector<std::string> names = file.names();
        return fitted(parameter, text,
                      file.read(names.size() == 1 ? names[0] : parameter.name).view());
    }
    if (text.ends_with(".npy") || text.starts_with("/dev/")) {
        tl_tensor stored{};
        const std::unique_ptr<tl_tensor, decltype(&tl_free)> owner(&stored, tl_free);
        require(tl_npy_read(text.c_str(), &stored));
        return fitted(parameter, text, stored);
    }
    const std::string name = "'" + parameter.name + "'";
    if (parameter.type.format)
        throw UsageError(name + " is a tensor, so it needs a .npy or .safetensors file, not '" +
                         text + "'");
    Array scalar{parameter.type.dtype, {}, Bytes(parameter.type.dtype.bits / 8)};
    if (tl_parse_scalar(text.c_str(), scalar.dtype, scalar.bytes.data())) return scalar;
    throw UsageError(name + " has the type " + tl_dtype_name(scalar.dtype) + ", and '" + text +
                     "' is not a value of that type");
}

std::map<std::string, Array> read_inputs(const Command &command, const Texts &defaults) {
    const auto file = command.in ? std::optional(Safetensors(*command.in)) : std::nullopt;
    const auto stored = file ? file->names() : std::vector<std::string>();
    std::map<std::string, Array> inputs;
    for (const Parameter &parameter : command.parameters) {
        const std::string &name = parameter.name;
        if (parameter.role == Parameter::result) continue;
        if (command.given.contains(name))
            inputs[name] = from_text(parameter, command.given.at(name));
        else if (std::ranges::count(stored, name))
            inputs[name] = fitted(parameter, *command.in, file->read(name).view());
        else if (defaults.contains(name))
            inputs[name] = from_text(parameter, defaults.at(name));
        else
            throw UsageError("'" + name + "' has no value; give it as " + name + "=VALUE");
    }
    return inputs;
}

Argument scalar_argument(const Array &scalar) {
    if (!is_integer(scalar.dtype)) return tl_element_get(scalar.dtype, scalar.bytes.data(), 0);
    const __int128 value = integer_at(scalar.dtype, scalar.bytes.data(), 0);
    return value < 0 ? Argument(int64_t(value)) : Argument(uint64_t(value));
}

std::map<std::string, Array> call(const std::string &folder, const Command &command,
                                  const std::map<std::string, Array> &inputs) {
    Program program(Device(), folder);
    std::map<std::string, Tensor> tensors;
    std::vector<Argument> arguments;
    for (const auto &[name, role, type] : command.parameters) {
        if (!type.format) {
            arguments.push_back(scalar_argument(inputs.at(name)));
            continue;
        }
        Tensor &tensor = tensors.emplace(name, program.allocate(name)).first->second;
        if (role != Parameter::result) tensor.upload(inputs.at(name).view());
        arguments.push_back(&tensor);
    }
    program.run(arguments);
    std::map<std::string, Array> results;
    for (const auto &[name, role, type] : command.parameters)
        if (role != Parameter::input)
            results[name] = {type.dtype, type.shape, tensors.at(name).download_bytes()};
    return results;
}

void write_npy(const std::string &path, Array array) {
    // NumPy has none of these, and f32 holds them exactly.
    const uint8_t code = array.dtype.code;
    if (code == TL_BFLOAT || code == TL_FLOAT8_E4M3 || code == TL_FLOAT8_E5M2)
        array = converted(array.view(), {TL_FLOAT, 32, 1}, "result");
    const tl_tensor view = array.view();
    require(tl_npy_write(path.c_str(), &view));
}

void print_results(const Command &command, const std::map<std::string, Array> &results) {
    for (const Parameter &parameter : command.parameters) {
        if (parameter.role == Parameter::input) continue;
        const tl_tensor view = results.at(parameter.name).view();
        const std::unique_ptr<char, void (*)(void *)> lines(
            tl_format_named(parameter.name.c_str(), &view), std::free);
        if (!lines || !(std::cout << lines.get() << std::flush))
            throw Error("error: cannot print the results");
    }
}

void print_usage(const char *program, const Command &command, const Texts &defaults) {
    std::cout << "usage: " << program << " [NAME=VALUE]... [--in FILE.safetensors] [--out FILE]\n";
    for (const auto &[name, role, type] : command.parameters) {
        if (role == Parameter::result) continue;
        std::cout << "  " << name << ": " << (role == Parameter::ref ? "ref " : "")
                  << (type.format ? type.spelling() : tl_dtype_name(type.dtype))
                  << (defaults.contains(name) ? " = " + defaults.at(name) : "") << '\n';
    }
}

void run_command(const std::string &folder, const Texts &defaults, int count, char **words) {
    Command command{Program::parameters_of(folder), {}, {}, {}};
    if (count == 2 && std::string(words[1]) == "--help")
        return print_usage(words[0], command, defaults);
    command.read_words(count, words);
    command.check_files();
    const auto results = call(folder, command, read_inputs(command, defaults));
    if (!command.out)
        print_results(command, results);
    else if (command.out->ends_with(".npy"))
        write_npy(*command.out, results.begin()->second);
    else
        Safetensors::write(*command.out, results);
}

} // namespace

int command_line(const std::string &folder, const Texts &defaults, int count, char **words) {
    try {
        run_command(folder, defaults, count, words);
        return EXIT_SUCCESS;
    } catch (const Error &error) {
        const bool has_place = !std::string_view(error.what()).starts_with("error: ");
        std::cerr << (has_place ? "" : words[0] + std::string(": ")) << error.what() << '\n';
        return dynamic_cast<const UsageError *>(&error) ? exit_usage : EXIT_FAILURE;
    } catch (const std::exception &error) {
        std::cerr << words[0] << ": error: " << error.what() << '\n';
        return EXIT_FAILURE;
    }
}

} // namespace tlc
