"""The positioning methods, behind one interface."""
