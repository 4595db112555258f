"""The default method. `method.py` has its steps in order, and `parameters.py` its constants."""
