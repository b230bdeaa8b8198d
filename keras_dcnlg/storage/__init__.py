"""Writing files whole, and keeping large data on disk."""
