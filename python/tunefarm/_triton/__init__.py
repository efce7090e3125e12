"""Triton programs: capturing and serving their autotuned calls, and replaying and compiling those on a worker."""
