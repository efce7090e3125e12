"""The Triton kernels of vLLM and SGLang that read config files: which ones a model runs, and how to run them alone."""
