"""From a ring or a file to columns of header fields."""
