"""The folder of results. Only this package opens, locks or replaces its files.

It needs no extra, no work directory, and for a stored pair's answers not even NumPy.
"""
