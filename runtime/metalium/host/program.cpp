// program.cpp: reads a program.json, holds a call's arguments to it, and runs its launches.
#include "internal.hpp"

#include <nlohmann/json.hpp>

#include <bit>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

namespace tlc {
namespace {

// What a kernel writes when a check fails.
struct CheckRecord {
    uint32_t message; // 1 more than its position
    uint64_t values[7];
};

// Blames the file for whatever it lacks.
template <typename Read> auto reading(const std::string &folder, Read read) {
    try {
        return read();
    } catch (const Json::exception &error) {
        throw Error(folder + "/program.json: error: this is not as tlc-program(5) describes it: " +
                    error.what());
    }
}

Json read_description(const std::string &folder) {
    const std::string path = folder + "/program.json";
    std::ifstream file(path);
    if (!file) throw Error(path + ": error: cannot read this file: " + std::strerror(errno));
    const Json description = Json::parse(file);
    if (description.at("version") != 1)
        throw Error(path + ": error: version " + description["version"].dump() +
                    " needs a newer launcher");
    if (description.at("metalium") != metalium_release)
        throw Error(path + ": error: this launcher needs kernels compiled with --metalium " +
                    metalium_release);
    return description;
}

// A scratch tensor has no type but its format's.
TensorType read_type(const Json &item) {
    TensorType type{{}, item.value("shape", std::vector<int64_t>()), nullptr};
    if (item.contains("format")) type.format = &Format::named(item.at("format"));
    const std::string dtype = item.value("dtype", "u32");
    if (!tl_dtype_from_name(dtype.c_str(), &type.dtype))
        throw Error("error: there is no type '" + dtype + "'");
    if (type.shape.size() > TL_MAX_RANK ||
        tl_shape_bytes(type.dtype, int32_t(type.shape.size()), type.shape.data()) < 0 ||
        (item.contains("dtype") && type.format && type.format->holds == Format::bits &&
         type.format->element.bits != type.dtype.bits))
        throw Error("error: no tensor can be " + item.dump());
    return type;
}

std::vector<Parameter> read_parameters(const Json &description) {
    std::vector<Parameter> parameters;
    for (const Json &item : description.at("parameters")) {
        const auto role = item.at("role") == "input" ? Parameter::input
                          : item.at("role") == "ref" ? Parameter::ref
                                                     : Parameter::result;
        parameters.push_back({item.at("name"), role, read_type(item)});
    }
    return parameters;
}

// Finds the scalars that some kernel takes in 32 bits.
void find_words(const Json &item, std::set<std::string> &names) {
    if (item.is_object() && item.contains("scalar") && item.size() == 1)
        names.insert(item["scalar"].get<std::string>());
    else if (item.is_structured())
        for (const Json &part : item) find_words(part, names);
}

std::string fill_in(const std::string &text, const CheckRecord &record) {
    std::string filled;
    size_t next = 0;
    for (size_t at = 0; at < text.size();) {
        const auto take = [&](std::string_view field) {
            const bool found = text.compare(at, field.size(), field) == 0;
            if (found) at += field.size();
            return found;
        };
        const auto value = [&] { return record.values[next++ % std::size(record.values)]; };
        char number[32];
        if (take("{{") || take("}}"))
            filled += text[at - 1];
        else if (take("{}"))
            filled += std::to_string(int64_t(value()));
        else if (take("{u}"))
            filled += std::to_string(value());
        else if (take("{f}"))
            filled.append(number, std::snprintf(number, sizeof number, "%g",
                                                std::bit_cast<float>(uint32_t(value()))));
        else
            filled += text[at++];
    }
    return filled;
}

} // namespace

std::string folder_of(const std::string &file) {
    return std::filesystem::absolute(file).parent_path();
}

struct Program::State {
    Device device;
    std::string folder;
    Json description;
    std::vector<Parameter> parameters;
    std::set<std::string> words;
    std::map<std::string, Tensor> scratch;
    std::vector<Launch> launches;

    [[noreturn]] void refuse(const std::string &cause) const {
        throw Error(description.value("location", folder) + ": error: " + cause);
    }

    uint64_t scalar_bits(const Parameter &parameter, const Argument &argument) const {
        const tl_dtype dtype = parameter.type.dtype;
        const std::string name = "'" + parameter.name + "'";
        uint64_t element = 0;
        if (!is_integer(dtype)) {
            if (!std::holds_alternative<double>(argument)) refuse(name + " must be a float");
            tl_element_set(dtype, &element, 0, std::get<double>(argument));
            return std::bit_cast<uint32_t>(float(tl_element_get(dtype, &element, 0)));
        }
        const auto *whole = std::get_if<int64_t>(&argument);
        const auto *natural = std::get_if<uint64_t>(&argument);
        if (!whole && !natural) refuse(name + " must be an integer");
        element = whole ? uint64_t(*whole) : *natural;
        const __int128 value = whole ? __int128(*whole) : __int128(*natural);
        const bool narrowed = words.contains(parameter.name) && dtype.bits > 32;
        if (integer_at({dtype.code, narrowed ? uint8_t(32) : dtype.bits, 1}, &element, 0) != value)
            refuse(name + " is " + (whole ? std::to_string(*whole) : std::to_string(*natural)) +
                   ", which does not fit " +
                   (narrowed ? "a runtime argument's 32 bits" : tl_dtype_name(dtype)));
        return element;
    }

    const Tensor *tensor_of(const Parameter &parameter, const Argument &argument) const {
        const std::string name = "'" + parameter.name + "'";
        const auto *given = std::get_if<const Tensor *>(&argument);
        if (!given || !*given) refuse(name + " must be a tensor");
        const TensorType &type = (*given)->type();
        if (type.shape != parameter.type.shape || type.format != parameter.type.format ||
            !(type.dtype == parameter.type.dtype))
            refuse(name + " must be a " + parameter.type.spelling() + ", not a " + type.spelling());
        if (&(*given)->device().native() != &device.native())
            refuse(name + " is on another device");
        return *given;
    }

    Bindings bind(const std::vector<Argument> &arguments) const {
        if (arguments.size() != parameters.size())
            refuse("expected " + std::to_string(parameters.size()) +
                   " arguments, results included, not " + std::to_string(arguments.size()));
        Bindings bindings;
        std::map<const NativeBuffer *, const Parameter *> users;
        for (size_t i = 0; i < parameters.size(); ++i) {
            const Parameter &parameter = parameters[i];
            if (!parameter.type.format) {
                bindings.scalars[parameter.name] = scalar_bits(parameter, arguments[i]);
                continue;
            }
            const Tensor *tensor = tensor_of(parameter, arguments[i]);
            const auto [user, is_first] = users.emplace(tensor->buffer().get(), &parameter);
            const Parameter &other = *user->second;
            if (!is_first && (parameter.role != Parameter::input || other.role != Parameter::input))
                refuse("'" + other.name + "' and '" + parameter.name +
                       "' are the same tensor, and it is written");
            bindings.tensors[parameter.name] = tensor;
        }
        for (const auto &[name, tensor] : scratch) bindings.tensors[name] = &tensor;
        return bindings;
    }

    void report_checks(const Tensor &status) const {
        const Bytes records = read_buffer(status);
        for (size_t at = 0; at < records.size(); at += sizeof(CheckRecord)) {
            CheckRecord record;
            std::memcpy(&record, &records[at], sizeof record);
            if (!record.message) continue;
            const Json &message = description.at("checks").at("messages").at(record.message - 1);
            throw Error(message.at("location").get<std::string>() +
                        ": error: " + fill_in(message.at("text"), record));
        }
    }

    void run(const Bindings &bindings) {
        const Json &described = description.at("launches");
        while (launches.size() < described.size())
            launches.emplace_back(device, described[launches.size()], folder, bindings);
        const Tensor *status = description.contains("checks")
                                   ? &scratch.at(description["checks"].at("tensor"))
                                   : nullptr;
        if (status) write_buffer(*status, Bytes(status->type().bytes()));
        for (Launch &launch : launches) launch.enqueue(bindings);
        if (status) report_checks(*status);
    }
};

Program::Program(Device device, const std::string &folder)
    : state(new State{device, std::filesystem::absolute(folder), {}, {}, {}, {}, {}}) {
    reading(folder, [&] {
        const Json &description = state->description = read_description(folder);
        if (description.at("chip") != chip_of(device))
            state->refuse("the program was compiled with --chip " +
                          description["chip"].get<std::string>() + ", but this chip is " +
                          chip_of(device));
        state->parameters = read_parameters(description);
        find_words(description.at("launches"), state->words);
        for (const Json &item : description.value("scratch", Json::array()))
            state->scratch.emplace(item.at("name"), Tensor(device, item["name"], read_type(item)));
    });
}

Program::Program(Program &&) noexcept = default;

// The queue may still hold the kernels.
Program::~Program() {
    if (state && !state->launches.empty() && !std::uncaught_exceptions()) state->device.finish();
}

std::vector<Parameter> Program::parameters_of(const std::string &folder) {
    return reading(folder, [&] { return read_parameters(read_description(folder)); });
}

const Parameter &Program::parameter(const std::string &name) const {
    for (const Parameter &parameter : state->parameters)
        if (parameter.name == name) return parameter;
    state->refuse("there is no parameter '" + name + "'");
}

Tensor Program::allocate(const std::string &name) const {
    const TensorType &type = parameter(name).type;
    if (!type.format) state->refuse("'" + name + "' is a scalar");
    return Tensor(state->device, name, type);
}

void Program::run(const std::vector<Argument> &arguments) {
    reading(state->folder, [&] { state->run(state->bind(arguments)); });
}

} // namespace tlc
