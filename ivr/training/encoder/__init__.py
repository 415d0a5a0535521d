"""Makes our small encoder from the first layers of Parakeet."""
