"""A model, and a module or folder for each of its fitted parts. `trainer` puts them together."""
