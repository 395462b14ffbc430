// The `tracery` program.
#include "program.h"

int main(int argc, char** argv) {
  return tracery::cli::run_tool({argv, argv + argc}, tracery::cli::process_console());
}
