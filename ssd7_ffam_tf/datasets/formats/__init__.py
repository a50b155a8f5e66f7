"""One reader a label format."""
