"""Files in and out: reading, importing and exporting documents, and classifying a file without storing it."""
