"""Maps: their geometry, files and generators, and where a robot fits in them."""
