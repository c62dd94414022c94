"""Reading exported databases. Nothing here needs Java, Spark, torch or NumPy."""
