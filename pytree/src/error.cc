#include <tracery/pytree/error.h>
