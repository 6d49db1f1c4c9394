// safetensors.cpp: libtl's own reader and writer need cJSON, and Metalium brings another library.
#include "internal.hpp"

#include <nlohmann/json.hpp>

#include <cstring>
#include <fstream>

namespace tlc {

Safetensors::Safetensors(const std::string &path) : path(path) {
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    if (!file) throw Error(path + ": error: cannot read this file: " + std::strerror(errno));
    const uint64_t file_bytes = file.tellg();
    uint64_t length = 0;
    file.seekg(0).read(reinterpret_cast<char *>(&length), sizeof length);
    std::string text(length <= TL_SAFETENSORS_MAX_HEADER ? length : 0, ' ');
    file.read(text.data(), text.size());
    header = std::make_shared<Json>(Json::parse(text, nullptr, false));
    if (!file || !header->is_object()) throw Error(path + ": error: not a safetensors file");
    header->erase(TL_METADATA_KEY);
    data_start = sizeof length + length;
    data_bytes = file_bytes - data_start;
}

std::vector<std::string> Safetensors::names() const {
    std::vector<std::string> names;
    for (const auto &entry : header->items()) names.push_back(entry.key());
    return names;
}

Array Safetensors::read(const std::string &name) const {
    const auto refuse = [&](const std::string &flaw) {
        return Error(path + ": error: tensor '" + name + "' " + flaw);
    };
    if (!header->contains(name)) throw refuse("is not in this file");
    Array array{};
    std::array<uint64_t, 2> offsets;
    std::string type;
    try {
        const Json &entry = header->at(name);
        entry.at("dtype").get_to(type);
        entry.at("shape").get_to(array.shape);
        entry.at("data_offsets").get_to(offsets);
    } catch (const Json::exception &) {
        throw refuse("has no valid dtype, shape and data_offsets");
    }
    for (const auto &known : tl_safetensors_types)
        if (type == known.name) array.dtype = known.dtype;
    if (!array.dtype.bits) throw refuse("has type " + type + ", which is not supported");
    if (array.shape.size() > TL_MAX_RANK) throw refuse("has too high a rank");
    const auto [begin, end] = offsets;
    if (begin > end || end > data_bytes) throw refuse("lies outside the file");
    if (tl_shape_bytes(array.dtype, int32_t(array.shape.size()), array.shape.data()) !=
        int64_t(end - begin))
        throw refuse("has " + std::to_string(end - begin) + " bytes, which does not match " + type +
                     " " + spell_shape(array.shape));

    array.bytes.resize(end - begin);
    std::ifstream file(path, std::ios::binary);
    file.seekg(data_start + begin).read(reinterpret_cast<char *>(array.bytes.data()), end - begin);
    if (!file) throw refuse("cannot be read");
    return array;
}

// A padded header, then the widest elements first, keeps all data aligned.
void Safetensors::write(const std::string &path, const std::map<std::string, Array> &arrays) {
    Json header = Json::object();
    std::vector<tl_os_part> parts;
    uint64_t end = 0;
    for (int bits = 64; bits >= 8; bits /= 2) {
        for (const auto &[name, array] : arrays) {
            if (array.dtype.bits != bits) continue;
            for (const auto &known : tl_safetensors_types)
                if (known.dtype == array.dtype) header[name]["dtype"] = known.name;
            header[name]["shape"] = array.shape;
            header[name]["data_offsets"] = {end, end + array.bytes.size()};
            end += array.bytes.size();
            parts.push_back({array.view().data, array.bytes.size()});
        }
    }
    std::string text = header.dump();
    text.append(-text.size() % sizeof end, ' ');
    const uint64_t length = text.size();
    parts.insert(parts.begin(), {{&length, sizeof length}, {text.data(), text.size()}});
    require(tl_os_write(path.c_str(), parts.size(), parts.data()));
}

} // namespace tlc
