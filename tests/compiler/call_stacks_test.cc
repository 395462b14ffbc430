// Call stacks from debug information, without optimisation.
#define CALL_STACK_SUITE CallStacks
#include "compiler/call_stack_cases.h"
