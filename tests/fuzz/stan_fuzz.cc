// The parser and the checker of Stan programs.

#include <tracery/stan/stan_model.h>

#include "fuzz.h"

void tracery::fuzz::read(std::string_view bytes) {
  // A program could otherwise read any file of the machine.
  if (bytes.find("#include") != bytes.npos) return;
  try {
    for (const StanVariable& variable : StanModel::from_text(bytes).variables()) {
      expect(!variable.name.empty(), "a variable needs a name");
    }
  } catch (const Error& error) {
    const std::string_view message = error.what();
    expect(message.starts_with("model.stan:") || message.find("UTF-16") != message.npos,
           "an error must say where it is");
  }
}
