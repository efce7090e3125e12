"""The Python side of an executor: it makes a problem's arguments, and calls the user's functions on them.

The executors carry a copy of this package, and run it under another name in whatever Python the worker has. So it
imports only NumPy, and itself by relative names.
"""
