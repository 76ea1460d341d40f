"""What the compiled kernels share: how they are compiled, and a SIMD vector type."""
