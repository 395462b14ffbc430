tracery_add_library(pytree)
