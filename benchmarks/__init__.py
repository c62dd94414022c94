"""Measurements of secalign: accuracy on real articles, and speed."""
