tracery_add_library(COLD ".*")
