// Call stacks from the least debug information, where the compiler has inlined the calls.
#define CALL_STACK_SUITE OptimisedCallStacks
#include "compiler/call_stack_cases.h"
