#pragma once

#include <proto/program.pb.h>
#include <zlib.h>

#include <functional>
#include <string>

namespace tracery::testing {

// A saved program after a change to its model, with a checksum that hides it.
inline std::string resealed(const std::string& bytes,
                            const std::function<void(proto::SavedModel&)>& change) {
  proto::ProgramFile file;
  proto::SavedModel model;
  if (!file.ParseFromString(bytes) || !model.ParseFromString(file.model())) return bytes;
  change(model);
  const std::string& body = *file.mutable_model() = model.SerializeAsString();
  file.set_crc32(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
  return file.SerializeAsString();
}

}  // namespace tracery::testing
