// Arithmetic on reals that the standard library lacks.


