"""The parts of tracery_from_numpyro."""
