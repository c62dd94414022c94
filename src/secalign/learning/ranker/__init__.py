"""The trees that rank a title's candidates."""
