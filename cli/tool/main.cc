// The `tracery` program.
#include <tracery/cli/run_cli.h>

int main(int argc, char** argv) { return tracery::detail::run_tool_cli(argc, argv); }
