"""The Python side of an executor: it makes a problem's arguments, and calls the user's functions on them."""
