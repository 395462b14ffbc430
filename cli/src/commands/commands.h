// Each command is a file of this folder, a line here and an entry of a menu in program.cc.
#pragma once

#include "command.h"
#include "program.h"

namespace tracery::cli {

// The program must outlive them.
Command sample_command(const Program& program);
Command svi_command(const Program& program);
Command optimize_command(const Program& program);
Command predict_command(const Program& program);
Command export_command(const Program& program);
Command inspect_command(const Program& program);

Command summary_command();
Command compare_command();

}  // namespace tracery::cli
