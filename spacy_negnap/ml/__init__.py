"""Networks, their storage and their runtimes."""
