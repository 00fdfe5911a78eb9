"""Few weighted rows for many objects: identical objects merged, or representatives."""
