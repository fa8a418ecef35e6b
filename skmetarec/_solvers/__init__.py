"""Search routines in plain NumPy and SciPy. They trust their inputs."""
