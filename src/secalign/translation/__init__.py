"""Write a title where the target wiki has none, with a translation model. An optional extra."""
