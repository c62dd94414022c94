"""The stored formats and their readers. Nothing here needs Java, Spark, torch or NumPy."""
