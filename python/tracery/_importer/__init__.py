"""From a NumPyro function to a saved program. Only this part of the package needs JAX."""
