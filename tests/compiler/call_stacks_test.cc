// Call stacks from debug information, without optimisation.
#define CALL_STACK_SUITE CallStacks
#include "tests/support/call_stack_cases.h"
