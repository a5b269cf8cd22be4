"""Makes random kernels, each with what it must compute."""
