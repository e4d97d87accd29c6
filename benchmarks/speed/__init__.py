"""How fast each interface is."""
